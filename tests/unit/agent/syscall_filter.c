/* Interprets the filters that libseccomp builds, so that every call can be tried without making it.
 */
#include "agent/process/syscall_filter.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "tests/unit/test.h"

enum { DRAWS = 50, FUTURE_CALL = 1000, X32_BIT = 0x40000000 };

static uint32_t verdict(unsigned liberties, const struct seccomp_data *call)
{
    const struct sock_fprog *filter = syscall_filter_get(liberties);
    uint32_t value = 0;

    assert_non_null(filter);
    for (const struct sock_filter *step = filter->filter;; step++) {
        switch (step->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            memcpy(&value, (const char *)call + step->k, sizeof value);
            break;
        case BPF_ALU | BPF_AND | BPF_K:
            value &= step->k;
            break;
        case BPF_JMP | BPF_JA:
            step += step->k;
            break;
        case BPF_JMP | BPF_JEQ | BPF_K:
            step += value == step->k ? step->jt : step->jf;
            break;
        case BPF_JMP | BPF_JGT | BPF_K:
            step += value > step->k ? step->jt : step->jf;
            break;
        case BPF_JMP | BPF_JGE | BPF_K:
            step += value >= step->k ? step->jt : step->jf;
            break;
        default:
            assert_int_equal(step->code, BPF_RET | BPF_K);
            return step->k;
        }
    }
}

static bool allows(unsigned liberties, const char *name, uint64_t first, uint64_t second)
{
    struct seccomp_data call = {.nr = seccomp_syscall_resolve_name(name),
                                .arch = seccomp_arch_native(),
                                .args = {first, second}};

    assert_true(call.nr >= 0);
    return verdict(liberties, &call) == SECCOMP_RET_ALLOW;
}

static void assert_never_allowed(unsigned liberties, uint32_t arch, int number)
{
    uint64_t seed = (uint64_t)number;

    for (int draw = 0; draw < DRAWS; draw++) {
        struct seccomp_data call = {.nr = number, .arch = arch};
        for (size_t i = 0; i < COUNT_OF(call.args); i++)
            call.args[i] = draw % 2 ? test_random(&seed) : test_random(&seed) % 4;
        if (verdict(liberties, &call) == SECCOMP_RET_ALLOW)
            fail_msg("call %d passes with liberties %u", number, liberties);
    }
}

static void no_liberty_allows_a_way_out(void **state)
{
    struct strlist names = strlist_words(
        test_arena,
        "connect accept accept4 sendmsg sendmmsg ptrace process_vm_readv process_vm_writev "
        "pidfd_open pidfd_getfd pidfd_send_signal io_uring_setup io_uring_enter bpf "
        "perf_event_open userfaultfd keyctl add_key mount fsopen open_tree pivot_root chroot "
        "unshare setns clone3 openat2 open_by_handle_at truncate chown fchownat setxattr "
        "fsetxattr symlink symlinkat mknodat shmget shmat msgget semget mq_open setsid setpgid "
        "setpriority ioprio_set sched_setscheduler inotify_init1 init_module reboot seccomp");

    (void)state;
    for (unsigned liberties = 0; liberties < CALLS_KINDS; liberties++) {
        const uint32_t arches[] = {seccomp_arch_native(), SCMP_ARCH_X86};
        for (size_t a = 0; a < COUNT_OF(arches); a++) {
            for (size_t i = 0; i < names.count; i++) {
                int number = seccomp_syscall_resolve_name_arch(arches[a], names.items[i]);
                if (number >= 0)
                    assert_never_allowed(liberties, arches[a], number);
            }
            assert_never_allowed(liberties, arches[a], FUTURE_CALL);
            assert_never_allowed(liberties, arches[a], X32_BIT | 1);
        }
    }
}

/* 32-bit x86 has one call for all of them, whose arguments lie in memory where no filter sees. */
static void a_32_bit_program_gets_no_socket_through_socketcall(void **state)
{
    enum { SOCKET = 1, CONNECT = 3, SOCKET_PAIR = 8, SEND_TO = 11 };
    static const int operations[] = {SOCKET, CONNECT, SOCKET_PAIR, SEND_TO};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        for (uint64_t pointer = 0x1000; pointer < 0x1010; pointer++) {
            struct seccomp_data call = {
                .nr = seccomp_syscall_resolve_name_arch(SCMP_ARCH_X86, "socketcall"),
                .arch = SCMP_ARCH_X86,
                .args = {(uint64_t)operations[i], pointer}};
            assert_int_not_equal(verdict(CALLS_32_BIT, &call), SECCOMP_RET_ALLOW);
        }
    }
}

static void judges_arguments_as_the_kernel_reads_them(void **state)
{
    const uint64_t high = UINT64_C(1) << 32;

    (void)state;
    for (unsigned liberties = 0; liberties < CALLS_KINDS; liberties++) {
        bool gpu = (liberties & CALLS_GPU) && !(liberties & CALLS_32_BIT);
        assert_true(allows(liberties, "read", 0, 0));
        assert_true(allows(liberties, "fcntl", 0, F_SETLKW));
        assert_false(allows(liberties, "fcntl", 0, F_SETOWN));
        assert_false(allows(liberties, "fcntl", 0, high | F_SETOWN_EX));
        assert_false(allows(liberties, "ioctl", 0, TIOCSTI));
        assert_false(allows(liberties, "ioctl", 0, high | FIOSETOWN));
        assert_int_equal(allows(liberties, "ioctl", 0, _IOWR('F', 0x2a, int)), gpu);
        assert_true(allows(liberties, "clone", SIGCHLD, 0));
        assert_false(allows(liberties, "clone", CLONE_NEWUSER | SIGCHLD, 0));
        assert_false(allows(liberties, "socket", AF_INET, SOCK_STREAM));
        assert_false(allows(liberties, "socket", AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC));
        assert_int_equal(allows(liberties, "socket", AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC), gpu);
        assert_false(allows(liberties, "prlimit64", high | 1, 0));
        assert_false(allows(liberties, "sched_setaffinity", 1, 0));
        assert_int_equal(allows(liberties, "kill", UINT64_MAX, 0),
                         !!(liberties & CALLS_SIGNAL_ANY));
        assert_int_equal(allows(liberties, "fchmod", 0, 0), !!(liberties & CALLS_SET_MODES));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_liberty_allows_a_way_out),
        cmocka_unit_test(a_32_bit_program_gets_no_socket_through_socketcall),
        cmocka_unit_test(judges_arguments_as_the_kernel_reads_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
