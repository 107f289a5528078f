/* Whether tried flags take away the effect of a reproducer's required ones. */
#include <string.h>

#include "agent/toolchain/toolchain.h"
#include "common/base/text.h"

/* What a flag sets: "-ffp-contract" for -ffp-contract=off, "-fwrapv" for -fno-wrapv, "-O" for -O2.
 * NULL for a flag whose uses add up. */
static const char *setting_of(struct arena *arena, const char *flag)
{
    static const char *const cumulative[] = {
        "-D", "-U", "-I", "-L", "-l", "-W", "-X", "-fsanitize", "-fno-sanitize", "-fcheck", "-gpu"};

    for (size_t i = 0; i < COUNT_OF(cumulative); i++)
        if (text_starts(flag, cumulative[i]))
            return NULL;
    if (text_starts(flag, "-O"))
        return "-O";
    if (text_starts(flag, "--"))
        flag++; /* nvcc takes --fmad and -fmad alike */
    if (text_starts(flag, "-fno-") || text_starts(flag, "-mno-"))
        flag = arena_printf(arena, "%.2s%s", flag, flag + strlen("-fno-"));
    const char *equals = strrchr(flag, '=');
    return equals ? arena_copy(arena, flag, (size_t)(equals - flag)) : flag;
}

static bool is_overridden(struct arena *arena, const char *flag, struct strlist tried)
{
    const char *setting = setting_of(arena, flag);

    for (size_t i = tried.count; setting && i-- > 0;)
        if (text_equal(setting, setting_of(arena, tried.items[i])))
            return strcmp(flag + strspn(flag, "-"), tried.items[i] + strspn(tried.items[i], "-"));
    return false;
}

/* `with` and `without` differ by one flag. Whether `final` has lost what that flag does. */
static bool is_lost(const struct resolved_flags *with, const struct resolved_flags *without,
                    const struct resolved_flags *final)
{
    if (with->refusal || without->refusal || final->refusal)
        return false;
    if ((with->permits ^ without->permits) & (with->permits ^ final->permits))
        return true;
    for (size_t i = 0; i < with->isa.count; i++)
        if (!strlist_has(without->isa, with->isa.items[i]) &&
            !strlist_has(final->isa, with->isa.items[i]))
            return true;
    return false;
}

const char *toolchain_undone_flag(const struct toolchain *toolchain, enum language language,
                                  struct strlist required, struct strlist tried)
{
    struct arena arena = {0};
    struct strlist all = strlist_concat(&arena, required, tried), before = {0};
    const char *undone = NULL;

    for (size_t i = 0; !undone && tried.count && i < required.count; i++) {
        struct strlist with = strlist_concat(&arena, before, STRLIST(required.items[i]));

        if (is_overridden(&arena, required.items[i], tried) ||
            is_lost(toolchain_resolve(toolchain, language, with),
                    toolchain_resolve(toolchain, language, before),
                    toolchain_resolve(toolchain, language, all)))
            undone = required.items[i];
        before = with;
    }
    arena_free(&arena);
    return undone;
}
