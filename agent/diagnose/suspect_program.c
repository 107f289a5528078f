/* Experiments that ask whether the program itself is at fault. */
#include <string.h>

#include "agent/diagnose/inquiry.h"
#include "common/base/text.h"

/* Sanitizers slow a program down by about this much. */
enum { SANITIZER_SLOWDOWN = 3 };

static const char *line_in_log(struct inquiry *inquiry, const struct sighting *seen,
                               const char *const *phrases)
{
    const char *log = seen->got.result.log;
    const char *line = log ? text_line_with(inquiry->arena, log, phrases) : NULL;

    /* AddressSanitizer's line goes on with addresses, which differ from run to run. */
    for (const char *const *tail = (const char *const[]){" on address", " on unknown", NULL};
         line && *tail; tail++)
        if (strstr(line, *tail))
            line = arena_copy(inquiry->arena, line, (size_t)(strstr(line, *tail) - line));
    if (line && strstr(line, "==ERROR: "))
        line = strstr(line, "==ERROR: ") + strlen("==ERROR: ");
    return line ? text_trim(inquiry->arena, line) : NULL;
}

/* Unoptimized, so that the faulty operation is still there to be caught. */
static const struct sighting *sanitized(struct inquiry *inquiry, const struct toolchain *toolchain)
{
    struct arena *arena = inquiry->arena;
    const struct repertoire *repertoire = repertoire_of(toolchain);
    const char *sanitizers = repertoire->sanitizers[repertoire_side(inquiry->variant->language)];
    struct variant *patient = ARENA_NEW(arena, struct variant);
    struct trial trial = inquiry->trial;

    if (!sanitizers || !toolchain_can_build(toolchain, inquiry->variant))
        return NULL;
    *patient = *inquiry->variant;
    patient->timeout_s *= SANITIZER_SLOWDOWN;
    trial.recipe = (struct recipe){patient, toolchain, trial.recipe.flags};
    trial.recipe.flags = strlist_concat(
        arena, trial.recipe.flags,
        flags_of(arena, arena_printf(arena, "%s %s", repertoire->unoptimized, sanitizers)));
    trial.runs_min = 0;
    const struct sighting *seen = inquiry_observe(
        inquiry, trial, "sanitizer",
        arena_printf(arena, "unoptimized, under %s's sanitizers", toolchain->label));
    return seen->answer == ANSWER_NONE ? NULL : seen;
}

struct judgement test_with_sanitizers(struct inquiry *inquiry)
{
    static const char *const complaints[] = {"runtime error:", "ERROR: AddressSanitizer", NULL};
    const struct toolchain_list *peers = &inquiry->options->peers;
    const struct sighting *seen = sanitized(inquiry, inquiry->toolchain);

    for (size_t i = 0; !seen && i < peers->all.count; i++)
        if (!text_equal(peers->all.items[i]->compiler_key, inquiry->toolchain->compiler_key))
            seen = sanitized(inquiry, peers->all.items[i]);
    inquiry->sanitizers_ran = seen != NULL;
    const char *complaint = seen ? line_in_log(inquiry, seen, complaints) : NULL;
    if (!complaint)
        return (struct judgement){0};
    return judge(inquiry, CAUSE_NONPORTABLE_CODE, COMPONENT_NONE,
                 "The program has undefined behaviour. A run-time check reports: %s", complaint);
}

static size_t unit_count(const struct variant *variant)
{
    size_t count = 0;

    for (size_t s = 0; s < variant->steps.count; s++)
        count += variant->steps.items[s].sources.count;
    return count;
}

static struct judgement ask_for_warnings(struct inquiry *inquiry)
{
    static const char *const complaints[] = {"[-Werror", NULL};
    struct strlist flags = flags_of(
        inquiry->arena, inquiry->repertoire->warnings[repertoire_side(inquiry->variant->language)]);

    if (!flags.count)
        return (struct judgement){0};
    /* Only the linker sees both a declaration and the definition in another file. */
    if (unit_count(inquiry->variant) > 1 && inquiry->toolchain->family->dialect == DIALECT_GCC)
        strlist_extend(inquiry->arena, &flags,
                       STRLIST("-flto", "-Werror=lto-type-mismatch", "-Werror=odr"));
    const struct sighting *seen = inquiry_adding(inquiry, flags, "sanitizer",
                                                 "with warnings of undefined behaviour as errors");
    const char *complaint = seen->got.result.outcome == OUTCOME_BUILD_ERROR
                                ? line_in_log(inquiry, seen, complaints)
                                : NULL;
    if (!complaint)
        return (struct judgement){0};
    return judge(inquiry, CAUSE_NONPORTABLE_CODE, COMPONENT_NONE,
                 "The program very likely has undefined behaviour. The compiler warns: %s",
                 complaint);
}

static struct judgement poison_variables(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    const struct repertoire *repertoire = inquiry->repertoire;
    const char *poison = repertoire->poison[repertoire_side(inquiry->variant->language)];

    if (!poison || inquiry_unoptimized(inquiry)->answer != ANSWER_PASSES)
        return (struct judgement){0};
    struct strlist flags =
        flags_of(arena, arena_printf(arena, "%s %s", repertoire->unoptimized, poison));
    if (inquiry_adding(inquiry, flags, "sanitizer", "unoptimized, with unset variables poisoned")
            ->answer != ANSWER_FAILS)
        return (struct judgement){0};
    return judge(inquiry, CAUSE_NONPORTABLE_CODE, COMPONENT_NONE,
                 "The program reads a variable that it has not set: unoptimized it passes, but not "
                 "with %s.",
                 poison);
}

static struct judgement try_definer(struct inquiry *inquiry, const struct definer *definer)
{
    if (inquiry_adding(inquiry, STRLIST(definer->flag), "flags",
                       arena_printf(inquiry->arena, "adding %s", definer->flag))
            ->answer != ANSWER_PASSES)
        return (struct judgement){0};
    if (definer->convicts)
        return judge(inquiry, CAUSE_NONPORTABLE_CODE, COMPONENT_NONE,
                     "The program very likely %s, which is undefined: it passes with %s.",
                     definer->fault, definer->flag);
    return judge(inquiry, CAUSE_UNDETERMINED, COMPONENT_NONE,
                 "It passes with %s, as a program would that %s. No run-time check confirms that, "
                 "so it may be the program or the compiler.",
                 definer->flag, definer->fault);
}

static struct judgement try_definers(struct inquiry *inquiry)
{
    const struct definer *definers =
        inquiry->repertoire->definers[repertoire_side(inquiry->variant->language)];
    struct judgement judgement = {0};
    struct strlist all = {0};

    for (const struct definer *definer = definers; definer && definer->flag; definer++)
        strlist_add(inquiry->arena, &all, definer->flag);
    if (!all.count ||
        inquiry_adding(inquiry, all, "flags", "with undefined behaviour given a meaning")->answer ==
            ANSWER_FAILS)
        return judgement;
    for (size_t i = 0; i < all.count && !judgement.reached; i++)
        judgement = try_definer(inquiry, &definers[i]);
    return judgement;
}

/* No sanitizer checks the promise that `restrict` makes, but it can be taken away. */
static struct judgement take_restrict_away(struct inquiry *inquiry)
{
    static const char *const keywords[] = {"restrict", "__restrict", "__restrict__"};
    struct judgement judgement = {0};

    for (size_t i = 0; i < COUNT_OF(keywords) && !judgement.reached; i++)
        if (sources_mention(inquiry->variant, STRLIST(keywords[i])))
            judgement = try_definer(
                inquiry, &(struct definer){arena_printf(inquiry->arena, "-D%s=", keywords[i]),
                                           "passes overlapping memory as restrict pointers"});
    return judgement;
}

struct judgement test_definers(struct inquiry *inquiry)
{
    struct judgement doubt = try_definers(inquiry);

    if (doubt.cause != CAUSE_UNDETERMINED)
        return doubt;
    struct judgement proof = ask_for_warnings(inquiry);
    if (!proof.reached)
        proof = poison_variables(inquiry);
    if (proof.reached)
        return proof;
    return doubt.reached ? doubt : take_restrict_away(inquiry);
}
