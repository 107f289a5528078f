/* Recognises paths, URLs and user@host addresses in text, by their shape. */
#include <ctype.h>
#include <string.h>

#include "agent/client/secrets.h"
#include "common/base/buffer.h"
#include "common/base/file.h"
#include "common/base/text.h"

#define PATH_MARK "<path>"
#define URL_ENDS " \t\n\"'`()[]<>|"
#define WORD_ENDS URL_ENDS "{},;=:"

/* How many words after a path are searched for the rest of it. */
enum { WORDS_IN_FOLDER_MAX = 4 };

/* Flags whose value is a path, whether joined, after `=`, or the next word. */
static const char *const path_flags[] = {
    "-isystem",
    "-isysroot",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "--sysroot",
    "-ccbin",
    "--gcc-toolchain",
    "-Wl,-rpath,",
    "-Wl,-rpath=",
    "-fprofile-use=",
    "-fprofile-dir=",
    "-fprofile-generate=",
    "-I",
    "-L",
    "-B",
    "-J",
};

/* Where toolchains say that they come from, or that bugs should go. */
static const char *const public_sites[] = {
    "gcc.gnu.org",        "www.gnu.org",         "sourceware.org",         "llvm.org",
    "bugs.llvm.org",      "github.com/llvm",     "github.com/conda-forge", "bugs.debian.org",
    "bugs.launchpad.net", "bugzilla.redhat.com",
};

/* Whether a path's last part names a file whose name helps to read a log. */
static bool is_telling_file(const char *name)
{
    static const char *const endings[] = {"c",   "h",   "cc",  "cpp", "cxx", "hpp", "tcc", "f",
                                          "for", "f90", "f95", "f03", "f08", "cu",  "cuh", "cuf",
                                          "ptx", "s",   "o",   "a",   "so",  "mod", "def", "md"};
    static const char *const tools[] = {"as",   "ld",      "ld.bfd",   "ld.gold", "ld.lld",
                                        "cc1",  "cc1plus", "f951",     "lto1",    "collect2",
                                        "nvcc", "ptxas",   "gfortran", "gcc",     "clang"};
    const char *dot = strrchr(name, '.');

    return text_index(name, tools, COUNT_OF(tools)) >= 0 ||
           (text_starts(name, "lib") && strstr(name, ".so.")) ||
           (dot && text_index(dot + 1, endings, COUNT_OF(endings)) >= 0);
}

/* Tells "src/a.c" and "/home" from "and/or", "1/3" and the "/2" of "(a+b)/2". */
static bool is_path(const char *word, char before)
{
    const char *body = word + strspn(word, "/");
    const char *slash = strchr(body, '/'), *last = strrchr(body, '/');

    /* A comment, as in a GPU disassembly. */
    if (text_starts(word, "/*") && word[2] != '/')
        return false;
    if (body != word)
        return slash || (body == word + 1 && *body && !isdigit((unsigned char)*body) &&
                         before != ')' && before != ']');
    if (!slash || !word[strspn(word, "0123456789./*+-")])
        return false;
    /* Old clang names its release as "tags/RELEASE_600/final". */
    return strchr("~$.", *word) || is_telling_file(last + 1) ||
           (slash != last && !text_starts(word, "tags/"));
}

static size_t path_flag_length(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(path_flags); i++)
        if (text_starts(word, path_flags[i]))
            return strlen(path_flags[i]);
    return 0;
}

/* Where a path ends that may hold spaces: at its closing quote, or after the last of the nearby
 * words that goes on with a slash. */
static const char *path_end(struct arena *arena, const char *start, char before)
{
    const char *end = start + strcspn(start, WORD_ENDS);
    const char *quote = start + strcspn(start, "\n\"'");

    if (before && strchr("\"'`", before) && *quote && *quote != '\n')
        return quote;
    const char *next = end;
    for (int words = 0; *next == ' ' && words < WORDS_IN_FOLDER_MAX; words++) {
        size_t length = strcspn(next + 1, WORD_ENDS);
        const char *so_far = arena_copy(arena, start, (size_t)(end - start));

        if (!length || strchr("/-.~@$", next[1]) || is_telling_file(path_name(so_far)))
            break;
        if (memchr(next + 1, '/', length))
            end = next + 1 + length;
        next += 1 + length;
    }
    return end;
}

static void add_path(struct buffer *out, const char *path)
{
    buffer_add_text(out, PATH_MARK);
    if (strchr(path, '/') && is_telling_file(path_name(path)) &&
        !strpbrk(path_name(path), WORD_ENDS))
        buffer_printf(out, "/%s", path_name(path));
}

static bool is_public_site(const char *address)
{
    for (size_t i = 0; i < COUNT_OF(public_sites); i++)
        if (text_starts(address, public_sites[i]) &&
            strchr("/" URL_ENDS, address[strlen(public_sites[i])]))
            return true;
    return false;
}

static bool is_name(const struct secrets *secrets, const char *text, size_t length, bool is_host)
{
    for (size_t i = 0; i < secrets->names.count; i++) {
        const struct secret_name *name = &secrets->names.items[i];

        if (name->is_host == is_host && strlen(name->text) == length &&
            strncasecmp(name->text, text, length) == 0)
            return true;
    }
    return false;
}

/* Tells "ada@lab.example.org" and "root@vm" from "sqrt@PLT" and "gcc@12.2". */
static bool is_address(const struct secrets *secrets, const char *word)
{
    const char *at = strchr(word, '@');

    if (!at || at == word)
        return false;
    const char *host = at + 1;
    for (const char *dot = host; (dot = strchr(dot, '.')); dot++)
        if (islower((unsigned char)dot[1]) && islower((unsigned char)dot[2]))
            return true;
    return (is_name(secrets, host, strcspn(host, "./"), true) && isalpha((unsigned char)*host)) ||
           (is_name(secrets, word, (size_t)(at - word), false) && islower((unsigned char)*host));
}

/* Writes what stands for the word at `at`, and returns where to go on. */
static const char *add_word(struct arena *arena, const struct secrets *secrets, struct buffer *out,
                            const char *at, char before)
{
    const char *word = arena_copy(arena, at, strcspn(at, WORD_ENDS)), *end = at + strlen(word);
    /* A flag, a diff's sign or a response file's @ may come right before a path. */
    size_t flag = strchr(word, '/') ? path_flag_length(word) : 0;
    size_t lead = flag ? flag : strspn(word, "+-@*#");

    if (text_starts(end, "://")) {
        bool is_public = is_public_site(end + strlen("://"));

        end += strcspn(end, URL_ENDS);
        buffer_add_text(out, is_public ? arena_copy(arena, at, (size_t)(end - at)) : "<url>");
    } else if (flag || is_path(word + lead, before)) {
        end = path_end(arena, at + lead, before);
        buffer_add(out, word, lead);
        add_path(out, arena_copy(arena, at + lead, (size_t)(end - at) - lead));
    } else if (is_address(secrets, word)) {
        buffer_add_text(out, "<user>@<host>");
        /* What follows the colon in "git@host:group/project" is a path there. */
        end += *end == ':' && end[1] != ' ' ? strcspn(end, URL_ENDS) : 0;
    } else {
        buffer_add_text(out, word);
    }
    return end;
}

/* Rewrites each known folder so that it reads as one word. */
static char *join_known_folders(struct arena *arena, const struct secrets *secrets,
                                const char *text)
{
    char *joined = arena_strdup(arena, text);

    for (size_t i = 0; i < secrets->folders.count; i++) {
        const char *folder = secrets->folders.items[i];

        for (const char *at = text; (at = strstr(at, folder)); at++)
            for (size_t c = 0; folder[c]; c++)
                if (strchr(WORD_ENDS, folder[c]))
                    joined[(size_t)(at - text) + c] = '_';
    }
    return joined;
}

/* The length of a path that has been scrubbed already, or 0. */
static size_t scrubbed_length(struct arena *arena, const char *at)
{
    if (!text_starts(at, PATH_MARK "/"))
        return 0;
    const char *name = at + strlen(PATH_MARK "/");
    name = arena_copy(arena, name, strcspn(name, WORD_ENDS));
    return strchr(name, '/') ? 0 : strlen(PATH_MARK "/") + strlen(name);
}

const char *secrets_hide_places(struct arena *arena, const struct secrets *secrets,
                                const char *text)
{
    const char *start = join_known_folders(arena, secrets, text);
    struct buffer out = {0};

    for (const char *at = start; *at;) {
        size_t kept = scrubbed_length(arena, at);

        if (kept || strchr(WORD_ENDS, *at)) {
            buffer_add(&out, at, kept ? kept : 1);
            at += kept ? kept : 1;
        } else {
            at = add_word(arena, secrets, &out, at, (char)(at == start ? '\0' : at[-1]));
        }
    }
    return buffer_finish(&out, arena);
}

const char *secrets_hide_flag_path(struct arena *arena, const struct secrets *secrets,
                                   const char *previous, const char *flag)
{
    bool is_value = previous && *flag != '-' && path_flag_length(previous) == strlen(previous);
    size_t lead = is_value ? 0 : path_flag_length(flag);
    const char *equals = strrchr(flag, '=');
    struct buffer out = {0};

    if (lead && flag[lead] == '=')
        lead++;
    if (!lead && !is_value && equals &&
        text_ends(arena_copy(arena, flag, (size_t)(equals - flag)), "-dir"))
        lead = (size_t)(equals - flag) + 1;
    if ((!lead && !is_value) || !flag[lead] || strstr(flag, PATH_MARK) ||
        strlist_has(STRLIST("-Bstatic", "-Bdynamic", "-Bsymbolic"), flag))
        return secrets_hide_places(arena, secrets, flag);
    buffer_add(&out, flag, lead);
    add_path(&out, flag + lead);
    return buffer_finish(&out, arena);
}
