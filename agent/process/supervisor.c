#include "agent/process/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "agent/process/procfs.h"
#include "common/base/clock.h"

enum {
    STACK_BYTES = 256 * 1024,
    TICK_MS = 50,
    BUSY_TRIES = 200,
    STRAGGLER_WAIT_MS = 5000,
};

struct stream {
    int fd, child_fd;
    char *bytes;
    size_t size;
};

/* In a shared mapping, so that it also works where an emulator turns clone() into fork(). */
struct supervision {
    _Alignas(64) char child_stack[STACK_BYTES];
    char stack[STACK_BYTES];
    const struct launch *launch;
    pid_t agent, supervisor, child;
    int signal_fd;
    struct stream streams[2];
    const char *failed_step;
    int failed_errno;
    struct process_result result;
    char output[];
};

static bool fail(struct supervision *job, const char *step)
{
    job->failed_errno = errno;
    job->failed_step = step;
    return false;
}

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool child_prepare(struct supervision *job)
{
    const struct launch *launch = job->launch;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int input = open(launch->input ? launch->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail(job, "opening its input");
    if (dup2(input, 0) < 0 || dup2(job->streams[0].child_fd, 1) < 0 ||
        dup2(job->streams[1].child_fd, 2) < 0)
        return fail(job, "connecting its output");
    if (launch->dir && chdir(launch->dir) != 0)
        return fail(job, "entering its folder");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    reset_signals();
    return true;
}

static int child_main(void *argument)
{
    struct supervision *job = argument;
    const struct launch *launch = job->launch;

    if (!child_prepare(job))
        return 1;
    /* A program just written is busy until each supervisor born meanwhile has closed its copy of
     * the descriptor. */
    for (int tries = 0; tries < BUSY_TRIES; tries++) {
        execve(launch->program, (char **)launch->argv.items, (char **)launch->environment.items);
        if (errno != ETXTBSY)
            break;
        poll(NULL, 0, 5);
    }
    fail(job, "");
    return 1;
}

static bool start(struct supervision *job)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A group of its own, to outlive a signal to the agent's. A new session would also be a new
     * scheduling group, in which `nice` counts for nothing. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    descriptors_close_but(job->launch->cancel_fd);
    /* Keeps what is opened from here on clear of the standard streams' numbers. */
    for (int fd = 0; fd >= 0 && fd < 2;)
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    job->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (job->signal_fd < 0)
        return fail(job, "watching it");
    for (int i = 0; i < 2; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return fail(job, "making a pipe");
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        job->streams[i].fd = ends[0];
        job->streams[i].child_fd = ends[1];
    }
    job->child =
        clone(child_main, job->child_stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, job);
    return job->child > 0 || fail(job, "making a process");
}

/* Returns whether there was anything to read. */
static bool collect(struct supervision *job, struct stream *stream)
{
    char dropped[32 * 1024];
    size_t room = job->launch->output_max - stream->size;
    ssize_t size = room ? read(stream->fd, stream->bytes + stream->size, room)
                        : read(stream->fd, dropped, sizeof dropped);

    if (size > 0 && room)
        stream->size += (size_t)size;
    else if (size > 0)
        job->result.truncated = true;
    return size > 0;
}

/* Reaps adopted orphans, but leaves the child, whose number must go on naming its group. */
static bool child_has_ended(struct supervision *job)
{
    struct signalfd_siginfo pending;

    if (read(job->signal_fd, &pending, sizeof pending) < 0)
        return false;
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !ended.si_pid)
            return false;
        if (ended.si_pid == job->child) {
            job->result.end = ended.si_code == CLD_EXITED ? PROCESS_EXITED : PROCESS_SIGNALED;
            job->result.code = ended.si_status;
            return true;
        }
        waitpid(ended.si_pid, NULL, __WALL);
    }
}

static void watch(struct supervision *job, int64_t started_ms)
{
    const struct launch *launch = job->launch;
    struct pollfd waits[] = {
        {.fd = job->streams[0].fd, .events = POLLIN},
        {.fd = job->streams[1].fd, .events = POLLIN},
        {.fd = job->signal_fd, .events = POLLIN},
        {.fd = launch->cancel_fd, .events = POLLIN},
    };

    for (;;) {
        poll(waits, COUNT_OF(waits), TICK_MS);
        for (int i = 0; i < 2; i++)
            if (waits[i].revents)
                collect(job, &job->streams[i]);
        if (waits[3].revents || getppid() != job->agent) {
            job->result.end = PROCESS_CANCELLED;
            return;
        }
        if (waits[2].revents && child_has_ended(job))
            return;
        if (launch->timeout_ms && clock_ms() - started_ms >= launch->timeout_ms) {
            job->result.end = PROCESS_TIMED_OUT;
            return;
        }
    }
}

/* Kills the supervisor's own children, whose children then become its own. */
static void kill_adopted(void)
{
    struct listing processes = {.fd = open("/proc", O_RDONLY | O_DIRECTORY)};

    for (pid_t pid; (pid = listing_next_number(&processes)) >= 0;) {
        siginfo_t info;
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            kill(pid, SIGKILL);
    }
    close(processes.fd);
}

/* Gives up on a process that even SIGKILL does not end, such as one stuck in a driver. */
static void kill_descendants(struct supervision *job)
{
    int64_t deadline_ms = clock_ms() + STRAGGLER_WAIT_MS;

    kill(-job->child, SIGKILL);
    do {
        struct signalfd_siginfo pending;
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;
        kill_adopted();
        poll(&(struct pollfd){.fd = job->signal_fd, .events = POLLIN}, 1, TICK_MS);
        if (read(job->signal_fd, &pending, sizeof pending) < 0)
            continue;
    } while (clock_ms() < deadline_ms);
}

static int supervisor_main(void *argument)
{
    struct supervision *job = argument;
    int64_t started_ms = clock_ms();
    struct rusage usage;

    if (!start(job))
        return 0;
    watch(job, started_ms);
    job->result.elapsed_ms = clock_ms() - started_ms;
    kill_descendants(job);
    for (int i = 0; i < 2; i++)
        while (!(job->result.truncated && job->streams[i].size == job->launch->output_max) &&
               collect(job, &job->streams[i]))
            continue;
    getrusage(RUSAGE_CHILDREN, &usage);
    job->result.cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
    return 0;
}

/* The supervisor borrows this thread's errno and other thread-local state, so the thread does
 * nothing meanwhile but a bare system call. */
static void supervise(struct supervision *job)
{
    int status = 0;
    pid_t pid = clone(supervisor_main, job->stack + STACK_BYTES, CLONE_VM, job);

    if (pid < 0 && errno == EINVAL) /* qemu-user shares memory between threads only */
        pid = clone(supervisor_main, job->stack + STACK_BYTES, SIGCHLD, job);
    if (pid < 0) {
        fail(job, "making a process");
        return;
    }
    while (syscall(SYS_wait4, pid, &status, __WALL, NULL) < 0 && kill(pid, 0) == 0)
        continue;
    if (status != 0) {
        if (job->child > 0)
            kill(-job->child, SIGKILL);
        errno = EINTR;
        fail(job, "watching it");
    }
}

static struct process_result not_started(struct arena *arena, const struct launch *launch,
                                         const char *step, int number)
{
    return (struct process_result){
        .end = PROCESS_NOT_STARTED,
        .reason = arena_printf(arena, "%s could not be started: %s%s%s", launch->argv.items[0],
                               step, *step ? ": " : "", strerror(number)),
        .out = "",
        .err = "",
    };
}

struct process_result supervisor_run(struct arena *arena, const struct launch *launch)
{
    size_t size = sizeof(struct supervision) + 2 * launch->output_max;
    struct supervision *job =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (job == MAP_FAILED)
        return not_started(arena, launch, "finding memory", errno);
    job->launch = launch;
    job->agent = getpid();
    job->streams[0].bytes = job->output;
    job->streams[1].bytes = job->output + launch->output_max;
    supervise(job);

    struct process_result result = job->result;
    result.out_size = job->streams[0].size;
    result.err_size = job->streams[1].size;
    result.out = arena_copy(arena, job->streams[0].bytes, result.out_size);
    result.err = arena_copy(arena, job->streams[1].bytes, result.err_size);
    if (job->failed_step)
        result = not_started(arena, launch, job->failed_step, job->failed_errno);
#ifdef __SANITIZE_ADDRESS__
    /* The child's frames never returned, so their red zones are still marked. */
    __asan_unpoison_memory_region(job->child_stack, STACK_BYTES);
#endif
    munmap(job, size);
    return result;
}
