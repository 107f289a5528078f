/* Finds this user's and this host's names, and replaces them in text. */
#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/client/secrets.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/protocol/catalogue.h"

/* A name of this length is one where digits touch it, and of that length even inside a word. */
enum { BESIDE_DIGITS_LENGTH_MIN = 5, INSIDE_WORD_LENGTH_MIN = 9, DISTINCT_LENGTH_MIN = 3 };

/* Names that accounts and hosts really have, and that toolchains print for reasons of their own.
 * The built-in catalogue's text supplies the rest of the field's vocabulary. */
static const char ordinary_words[] =
    "root user admin guest nobody test build builder runner worker node host localhost server "
    "login master main default home work local dev data code core path url cpu gpu box lab "
    "linux gnu debian ubuntu fedora centos rhel red hat redhat rocky alma almalinux suse opensuse "
    "arch alpine gentoo nixos mint oracle amazon aws azure gcp cloud generic microsoft standard "
    "bullseye bookworm trixie sid focal jammy noble stream leap conda forge spack homebrew "
    "intel amd arm apple nvidia cuda gcc clang llvm flang nvcc gold mold lld bfd glibc musl "
    "amd64 arm64 x86 aarch64 error warning note fatal lea jae sal ret mov eax rax rip rsp";

static bool joins(char neighbour, size_t name_length)
{
    if (name_length >= INSIDE_WORD_LENGTH_MIN)
        return false;
    return isalpha((unsigned char)neighbour) ||
           (name_length < BESIDE_DIGITS_LENGTH_MIN && isdigit((unsigned char)neighbour));
}

static bool stands_at(const char *text, const char *at, const char *name)
{
    size_t length = strlen(name);

    return strncasecmp(at, name, length) == 0 && (at == text || !joins(at[-1], length)) &&
           !joins(at[length], length);
}

static bool occurs_in(const char *text, const char *name)
{
    for (const char *at = text; (at = strcasestr(at, name)); at++)
        if (stands_at(text, at, name))
            return true;
    return false;
}

static bool is_ordinary(const char *name)
{
    if (strlen(name) < DISTINCT_LENGTH_MIN || !name[strspn(name, "0123456789.")] ||
        occurs_in(ordinary_words, name))
        return true;
    for (size_t i = 0; i < embedded_reproducers.count; i++)
        if (occurs_in(embedded_reproducers.items[i].data, name))
            return true;
    return false;
}

static void add_name(struct arena *arena, struct secrets *secrets, const char *text, bool is_host)
{
    if (!text || !*text)
        return;
    for (size_t i = 0; i < secrets->names.count; i++)
        if (text_equal(secrets->names.items[i].text, text) &&
            secrets->names.items[i].is_host == is_host)
            return;
    struct secret_name *place = LIST_PUSH(arena, &secrets->names);
    for (; place > secrets->names.items && strlen(place[-1].text) < strlen(text); place--)
        *place = place[-1];
    *place = (struct secret_name){arena_strdup(arena, text), is_host, is_ordinary(text)};
}

void secrets_add_user(struct arena *arena, struct secrets *secrets, const char *user)
{
    add_name(arena, secrets, user, false);
    /* A directory service's account is "name@domain". */
    if (user)
        add_name(arena, secrets, arena_copy(arena, user, strcspn(user, "@")), false);
}

void secrets_add_host(struct arena *arena, struct secrets *secrets, const char *host)
{
    const char *dot = host ? strchr(host, '.') : NULL;

    add_name(arena, secrets, host, true);
    if (dot)
        add_name(arena, secrets, arena_copy(arena, host, (size_t)(dot - host)), true);
    if (dot && strchr(dot + 1, '.'))
        add_name(arena, secrets, dot + 1, true);
}

void secrets_add_folder(struct arena *arena, struct secrets *secrets, const char *folder)
{
    if (folder && folder[0] == '/' && folder[1])
        strlist_add_unique(arena, &secrets->folders, arena_strdup(arena, folder));
}

static struct arena here_arena;
static struct secrets here;

static void add_account(void)
{
    struct passwd entry, *account = NULL;
    char storage[16 * 1024];

    if (getpwuid_r(getuid(), &entry, storage, sizeof storage, &account) != 0 || !account)
        return;
    secrets_add_user(&here_arena, &here, account->pw_name);
    secrets_add_folder(&here_arena, &here, account->pw_dir);
    if (account->pw_gecos)
        secrets_add_user(&here_arena, &here, strsep(&account->pw_gecos, ","));
}

static void gather(void)
{
    static const char *const users[] = {"USER", "LOGNAME", "SUDO_USER", "SLURM_JOB_USER"};
    static const char *const hosts[] = {"HOSTNAME", "SLURMD_NODENAME", "SLURM_SUBMIT_HOST",
                                        "SLURM_CLUSTER_NAME"};
    struct utsname names = {0};
    char folder[PATH_MAX];

    add_account();
    uname(&names);
    secrets_add_host(&here_arena, &here, names.nodename);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        secrets_add_user(&here_arena, &here, getenv(users[i]));
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        secrets_add_host(&here_arena, &here, getenv(hosts[i]));
    secrets_add_folder(&here_arena, &here, getcwd(folder, sizeof folder));
    secrets_add_folder(&here_arena, &here, getenv("TMPDIR"));
    secrets_add_folder(&here_arena, &here, getenv("HOME"));
}

const struct secrets *secrets_here(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, gather);
    return &here;
}

/* How much of a word that starts here is the compiler's vocabulary, which a host called "skylake"
 * or "graphite" must leave alone. */
static size_t option_length(const char *word)
{
    static const char *const closed[] = {"-march=", "-mtune=", "-mcpu=", "-std=", "-arch=", "-tp="};
    static const char *const ends = " \t\n'\"/";

    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (text_starts(word, closed[i]))
            return strcspn(word, ends);
    if (word[0] != '-' || !word[1] || !strchr("-fmOWg", word[1]))
        return 0;
    return strspn(word, "-OWabcdefghijklmnopqrstuvwxyz0123456789");
}

const char *secrets_hide_names(struct arena *arena, const struct secrets *secrets, const char *text)
{
    struct buffer out = {0};

    for (const char *at = text; *at;) {
        size_t kept = at == text || strchr(" \t\n'\"", at[-1]) ? option_length(at) : 0;
        /* In "-Dname" and "-lname" the option's letter is no part of the name. */
        const char *start = at - text >= 2 && at[-2] == '-' && strchr("DUl", at[-1]) ? at : text;
        const struct secret_name *found = NULL;

        for (size_t i = 0; !kept && !found && i < secrets->names.count; i++)
            if (!secrets->names.items[i].is_ordinary &&
                stands_at(start, at, secrets->names.items[i].text))
                found = &secrets->names.items[i];
        if (found) {
            buffer_add_text(&out, found->is_host ? "<host>" : "<user>");
            at += strlen(found->text);
        } else {
            buffer_add(&out, at, kept ? kept : 1);
            at += kept ? kept : 1;
        }
    }
    return buffer_finish(&out, arena);
}
