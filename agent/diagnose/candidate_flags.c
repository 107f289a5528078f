/* Chooses the flags that a diagnosis tries, for one toolchain and flag list. */
#include <ctype.h>
#include <string.h>

#include "agent/diagnose/experiment_flags.h"
#include "agent/process/process.h"
#include "agent/process/scratch.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

enum { LISTING_TIMEOUT_MS = 30 * 1000 };

/* GCC lists these among its optimizations, but they change what the program means or its ABI. */
#define NOT_OPTIMIZATIONS                                                                          \
    "-fsigned-zeros -ftrapping-math -fmath-errno -frounding-math -fsignaling-nans -ffloat-store "  \
    "-fprotect-parens -ffp-int-builtin-inexact -fcx-fortran-rules -fwrapv -fwrapv-pointer "        \
    "-ftrapv -fexceptions -fhandle-exceptions -fnon-call-exceptions -frtti -fthreadsafe-statics "  \
    "-fshort-enums -fshort-wchar -fpack-struct -freg-struct-return -funwind-tables -fplt "         \
    "-fasynchronous-unwind-tables -fvar-tracking -fvar-tracking-assignments "                      \
    "-fstrict-volatile-bitfields -fnothrow-opt -fopt-info"

bool flag_belongs_to_program(const struct flag *flag)
{
    return flag->class == FLAG_PROGRAM || flag->traits & FLAG_SEARCH_PATH || flag->text[0] != '-';
}

struct program_flags flags_split_program(struct arena *arena, struct strlist words)
{
    struct flag_list flags = flags_parse(arena, words);
    struct program_flags split = {0};

    for (size_t i = 0; i < flags.count; i++)
        strlist_extend(arena,
                       flag_belongs_to_program(&flags.items[i]) ? &split.program : &split.rest,
                       flags.items[i].words);
    return split;
}

struct strlist unstated_level(struct arena *arena, const struct toolchain *toolchain,
                              struct strlist flags)
{
    /* For Intel, debug information alone means -O0. */
    bool is_stated = flags_level(arena, flags) || flags_have(arena, flags, "-g -g[1-3] -fast");

    return strlist_words(arena, is_stated ? NULL : experiment_flags_of(toolchain)->default_level);
}

static struct flag_list revoking_flags(struct arena *arena, const struct toolchain *toolchain)
{
    return flags_parse(arena, strlist_words(arena, experiment_flags_of(toolchain)->revoking_flags));
}

/* A line is "-fivopts [enabled]", or "-fvect-cost-model=[cheap|dynamic] dynamic". */
static const char *enabled_on(struct arena *arena, const char *line)
{
    struct strlist words = strlist_words(arena, line);

    if (words.count != 2 || !text_starts(words.items[0], "-f"))
        return NULL;
    const char *equals = strchr(words.items[0], '=');
    if (equals && isalpha((unsigned char)words.items[1][0]))
        return arena_printf(arena, "%.*s=%s", (int)(equals - words.items[0]), words.items[0],
                            words.items[1]);
    return !equals && text_equal(words.items[1], "[enabled]") ? words.items[0] : NULL;
}

const char *driver_output(struct arena *arena, const struct toolchain *toolchain,
                          enum language language, struct strlist arguments)
{
    struct error ignored;
    struct process_spec spec = {.argv =
                                    strlist_concat(arena, toolchain->drivers[language], arguments),
                                .environment = toolchain->environment,
                                .dir = scratch_make(arena, &ignored),
                                .sandbox = SANDBOX_COMPILE,
                                .readable = toolchain->readable,
                                .timeout_ms = LISTING_TIMEOUT_MS};

    if (!spec.dir)
        return "";
    const char *output = process_run(arena, &spec).out;
    scratch_remove(spec.dir);
    return output;
}

struct strlist optimizations_enabled(struct arena *arena, const struct toolchain *toolchain,
                                     enum language language, struct strlist flags)
{
    struct strlist enabled = {0}, excluded = strlist_words(arena, NOT_OPTIMIZATIONS);

    if (!experiment_flags_of(toolchain)->lists_optimizations)
        return enabled;
    struct strlist arguments = strlist_concat(arena, flags, STRLIST("-Q", "--help=optimizers"));
    struct strlist lines =
        strlist_split(arena, driver_output(arena, toolchain, language, arguments), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *flag = enabled_on(arena, lines.items[i]);

        if (flag && !strlist_has(excluded, flag))
            strlist_add(arena, &enabled, flag);
    }
    return enabled;
}

static void add_all_unique(struct arena *arena, struct strlist *list, struct strlist more)
{
    for (size_t i = 0; i < more.count; i++)
        strlist_add_unique(arena, list, more.items[i]);
}

struct strlist revoking_candidates(struct arena *arena, const struct toolchain *toolchain,
                                   struct strlist flags, permit_set permits)
{
    struct flag_list revoking = revoking_flags(arena, toolchain);
    struct strlist candidates = {0};

    for (size_t i = 0; i < revoking.count; i++)
        if (revoking.items[i].revokes & permits)
            strlist_add(arena, &candidates, revoking.items[i].text);
    /* Nothing but another level keeps the driver from linking -Ofast's start-up code. */
    if (strlist_has(flags, "-Ofast"))
        strlist_add(arena, &candidates, "-O3");
    if (strlist_has(flags, "-fopenmp-simd") && !strlist_has(flags, "-fopenmp"))
        strlist_add(arena, &candidates, "-fno-openmp-simd");
    return candidates;
}

struct strlist optimization_candidates(struct arena *arena, const struct toolchain *toolchain,
                                       enum language language, struct strlist flags)
{
    const struct experiment_flags *table = experiment_flags_of(toolchain);
    struct strlist candidates = {0}, broad = strlist_words(arena, table->broad_workarounds);
    struct strlist enabled = optimizations_enabled(arena, toolchain, language, flags);

    add_all_unique(arena, &candidates, strlist_words(arena, table->likely_workarounds));
    for (size_t i = 0; i < enabled.count; i++) {
        const char *off = flag_opposite(arena, enabled.items[i]);

        if (!strchr(off, '=') && !strlist_has(broad, off))
            strlist_add_unique(arena, &candidates, off);
    }
    if (language == LANGUAGE_FORTRAN && toolchain->family->dialect == DIALECT_GCC)
        strlist_add(arena, &candidates, "-fno-frontend-optimize");
    add_all_unique(arena, &candidates, broad);
    if (flags_have(arena, flags, "-flto*"))
        strlist_add_unique(arena, &candidates, "-fno-lto");
    if (flags_have(arena, flags, "-ipo* -fast"))
        strlist_add_unique(arena, &candidates, "-no-ipo");
    return candidates;
}

permit_set permits_revoked_by(const struct toolchain *toolchain, struct strlist workaround)
{
    struct arena arena = {0};
    struct flag_list revoking = revoking_flags(&arena, toolchain);
    permit_set permits = 0;

    for (size_t i = 0; i < revoking.count; i++)
        if (strlist_has(workaround, revoking.items[i].text))
            permits |= revoking.items[i].revokes;
    arena_free(&arena);
    return permits;
}

permit_set permits_of_optimizing(const struct toolchain *toolchain, enum language language)
{
    struct arena arena = {0};

    if (!language_is_fortran(language))
        return 0;
    struct strlist strict = strlist_words(&arena, experiment_flags_of(toolchain)->strict_flags);
    permit_set permits =
        toolchain_resolve(toolchain, language, strlist_concat(&arena, STRLIST("-O2"), strict))
            ->permits;
    arena_free(&arena);
    return permits & (PERMIT_BIT(PERMIT_APPROXIMATE) | PERMIT_BIT(PERMIT_LIMITED_COMPLEX));
}

struct strlist flags_made_strict(struct arena *arena, const struct toolchain *toolchain,
                                 enum language language, struct strlist flags)
{
    const permit_set other = PERMIT_BIT(PERMIT_CONTRACT) | PERMIT_BIT(PERMIT_REDUCTION_ORDER);
    permit_set unavoidable = permits_of_optimizing(toolchain, language);
    permit_set usual =
        toolchain_resolve(toolchain, language, (struct strlist){0})->permits | unavoidable | other;
    bool has_unusual = toolchain_resolve(toolchain, language, flags)->permits & ~usual;
    struct flag_list parsed = flags_parse(arena, flags);
    const char *together = experiment_flags_of(toolchain)->strict_flags;
    struct flag_list revoking = together ? flags_parse(arena, strlist_words(arena, together))
                                         : revoking_flags(arena, toolchain);
    struct strlist strict = {0};

    /* Taking a flag out is surer than adding its opposite, which may leave some of its effect. */
    for (size_t i = 0; i < parsed.count; i++) {
        const struct flag *flag = &parsed.items[i];

        if (text_equal(flag->text, "-Ofast"))
            strlist_add(arena, &strict, "-O3");
        else if (!has_unusual || flag->class == FLAG_NO_EFFECT || flag_belongs_to_program(flag) ||
                 !(toolchain_resolve(toolchain, language, flag->words)->permits & ~usual))
            strlist_extend(arena, &strict, flag->words);
    }
    permit_set left = toolchain_resolve(toolchain, language, strict)->permits & ~unavoidable;
    for (size_t i = 0; i < revoking.count; i++)
        if (revoking.items[i].revokes & left) {
            strlist_add(arena, &strict, revoking.items[i].text);
            left = together ? toolchain_resolve(toolchain, language, strict)->permits
                            : left & ~revoking.items[i].revokes;
        }
    return strict;
}
