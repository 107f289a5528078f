/* The open questions about a revision's findings, in words. */
#include <stdlib.h>

#include "common/analysis/directed.h"
#include "common/analysis/infer/frontier.h"
#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

struct asker {
    struct arena *arena;
    const struct findings *findings;
    const struct probe *probe;
    struct questions *questions;
};

/* Asks for `what`, under the finding's conditions other than those on `varied`, which may be NULL.
 */
static void ask(const struct asker *asker, enum aim aim, const char *what,
                const struct factor *varied, const char *why)
{
    struct arena *arena = asker->arena;
    const struct finding *finding = asker->probe->finding;
    struct conditions rest = {0};

    for (size_t i = 0; i < finding->conditions.count; i++) {
        const struct factor *factor = finding->conditions.items[i].factor;

        if (!varied || (factor != varied && !text_equal(varied->within, factor->name)))
            *LIST_PUSH(arena, &rest) = finding->conditions.items[i];
    }
    const char *with = varied ? words_for_conditions(arena, rest) : finding->when;
    *LIST_PUSH(arena, asker->questions) = (struct question){
        aim,
        arena_strdup(arena, finding->id),
        arena_printf(arena, "Needs %s%s%s, %s.", what, *with ? ", with " : "", with, why),
        strlist_words(arena, asker->probe->flags ? asker->probe->flags : ""),
    };
}

static void ask_to_separate(const struct asker *asker)
{
    const struct finding *finding = asker->probe->finding;

    for (size_t i = 0; i < finding->confounders.count; i++) {
        const struct confounder *confounder = &finding->confounders.items[i];

        ask(asker, AIM_SEPARATE, confounder->settle_by, confounder->factor,
            arena_printf(asker->arena, "to tell the %s from the %s",
                         topic_nouns[traits_of(confounder->factor)->topic],
                         topic_nouns[traits_of(confounder->rival)->topic]));
    }
}

static const char *another_witness(const struct asker *asker)
{
    if (asker->findings->machines_confirm)
        return "another machine";
    return asker->probe->finding->supporting ? "another trusted volunteer" : "a trusted volunteer";
}

static void ask_to_settle(const struct asker *asker)
{
    if (asker->probe->finding->status == FINDING_DISPUTED)
        ask(asker, AIM_SETTLE, another_witness(asker), NULL, "to settle a dispute");
}

static void ask_to_confirm(const struct asker *asker)
{
    if (asker->probe->finding->status == FINDING_UNCONFIRMED)
        ask(asker, AIM_CONFIRM, another_witness(asker), NULL, "to confirm it");
}

/* Whether a whole release is missing between the two, at the first number that differs. */
static bool has_room_between(const char *older, const char *newer)
{
    char *older_end, *newer_end;
    long older_number = strtol(older, &older_end, 10), newer_number = strtol(newer, &newer_end, 10);

    while (older_number == newer_number && *older_end == '.' && *newer_end == '.') {
        older_number = strtol(older_end + 1, &older_end, 10);
        newer_number = strtol(newer_end + 1, &newer_end, 10);
    }
    return newer_number - 1 > older_number;
}

static void ask_to_narrow(const struct asker *asker)
{
    struct arena *arena = asker->arena;
    const struct finding *finding = asker->probe->finding;

    /* What a permit or the program itself allows has no version that broke or fixed it. */
    if (finding->outcome_class == CLASS_DIFFERS || finding->cause == CAUSE_NONPORTABLE_CODE)
        return;
    for (size_t i = 0; i < finding->versions.count; i++) {
        const struct version_history *history = &finding->versions.items[i];
        const char *first = history->bad.items[0],
                   *last = history->bad.items[history->bad.count - 1];
        const char *newer =
            words_for_value(arena, history->factor, history->family,
                            history->first_fixed ? arena_printf(arena, "between %s and %s", last,
                                                                history->first_fixed)
                                                 : arena_printf(arena, "newer than %s", last));

        if (!history->last_good)
            ask(asker, AIM_NARROW,
                words_for_value(arena, history->factor, history->family,
                                arena_printf(arena, "older than %s", first)),
                history->factor, "to find where it began");
        if (!history->first_fixed || has_room_between(last, history->first_fixed))
            ask(asker, AIM_NARROW, newer, history->factor, "to find where it was fixed");
    }
}

static void ask_to_cover(const struct asker *asker)
{
    const struct factor *vendor = factor_find("cpu_vendor");
    const struct finding *finding = asker->probe->finding;

    for (size_t i = 0; i < finding->conditions.count; i++)
        if (side_of(finding->conditions.items[i].factor) == SIDE_HOST)
            return;
    if (asker->probe->vendors.count == 1 && finding->outcome_class != CLASS_COMPILER_CRASH)
        ask(asker, AIM_COVER, "another maker's CPU", NULL,
            arena_printf(
                asker->arena, "since it has run only on %s",
                words_for_value(asker->arena, vendor, NULL, asker->probe->vendors.items[0])));
}

struct questions questions_list(struct arena *arena, const struct findings *findings)
{
    static void (*const askers[AIM_COUNT])(const struct asker *) = {
        [AIM_SEPARATE] = ask_to_separate, [AIM_SETTLE] = ask_to_settle,
        [AIM_CONFIRM] = ask_to_confirm,   [AIM_NARROW] = ask_to_narrow,
        [AIM_COVER] = ask_to_cover,
    };
    const struct frontier *frontier = findings->frontier;
    struct questions questions = {0};

    for (enum aim aim = 0; aim < AIM_COUNT; aim++)
        for (size_t i = 0; i < frontier->probes.count; i++)
            if (frontier->probes.items[i].finding)
                askers[aim](
                    &(struct asker){arena, findings, &frontier->probes.items[i], &questions});
    return questions;
}

json_t *question_encode(const struct variant *variant, const struct question *question)
{
    return json_pack("{s:s?, s:s?, s:s?, s:s, s:s, s:s, s:o}", "reproducer",
                     variant ? variant->reproducer->id : NULL, "variant",
                     variant ? variant->name : NULL, "revision", variant ? variant->revision : NULL,
                     "finding", question->finding, "aim", aim_names[question->aim], "text",
                     question->text, "flags", json_from_strlist(question->flags));
}
