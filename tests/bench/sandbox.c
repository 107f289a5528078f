/* Times process_run() of an empty program under one level of the sandbox, turn about with a
 * bare posix_spawn(). */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

#include "agent/process/sandbox.h"
#include "agent/process/scratch.h"

enum { RUNS = 301 };

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare(const void *left, const void *right)
{
    const double *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static double median(double *times)
{
    qsort(times, RUNS, sizeof *times, compare);
    return times[RUNS / 2];
}

static enum exit_status measure(const struct settings *settings, struct error *error)
{
    double started_ms = now_ms(), confined_ms[RUNS], bare_ms[RUNS];

    if (!sandbox_start(settings, error))
        return EXIT_TROUBLE;
    double start_ms = now_ms() - started_ms;
    struct process_spec spec = {.argv = STRLIST("/bin/true"),
                                .dir = scratch_make(settings->arena, error),
                                .sandbox = SANDBOX_RUN};
    for (int i = 0; i < RUNS; i++) {
        pid_t pid;
        started_ms = now_ms();
        struct process_result result = process_run(settings->arena, &spec);
        confined_ms[i] = now_ms() - started_ms;
        started_ms = now_ms();
        if (!process_succeeded(&result) ||
            posix_spawn(&pid, "/bin/true", NULL, NULL, (char **)spec.argv.items, NULL) != 0) {
            error_set(error, "/bin/true did not run");
            return EXIT_TROUBLE;
        }
        waitpid(pid, NULL, 0);
        bare_ms[i] = now_ms() - started_ms;
    }
    printf("%-11s %5.1f ms a process, %4.1fx a bare one; %4.1f ms to start and prove\n",
           sandbox_level(), median(confined_ms), median(confined_ms) / median(bare_ms), start_ms);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    static const struct command command = {
        .name = "measure", .options = {sandbox_options}, .run = measure};
    static const struct command *const commands[] = {&command};
    static const struct program program = {
        .name = "sandbox", .config_name = "bench.conf", .commands = commands, .command_count = 1};

    return program_main(&program, argc, argv);
}
