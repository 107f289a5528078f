#include "agent/diagnose/inquiry.h"

#include "common/base/clock.h"
#include "common/base/text.h"

static const char *trial_key(struct arena *arena, const struct trial *trial)
{
    return arena_printf(arena, "%p %p %p %d %d %s", (const void *)trial->recipe.variant,
                        (const void *)trial->recipe.toolchain,
                        (const void *)trial->recipe.assembler, trial->threads, trial->runs_min,
                        strlist_join(arena, trial->recipe.flags, " "));
}

static struct sighting *run_anew(struct inquiry *inquiry, struct trial trial)
{
    struct sighting *seen = ARENA_NEW(inquiry->arena, struct sighting);

    seen->trial = trial;
    seen->trial.recipe.flags = strlist_clone(inquiry->arena, trial.recipe.flags);
    seen->got.result.outcome = OUTCOME_SKIPPED;
    inquiry->cut_short |= clock_ms() >= inquiry->options->deadline_ms;
    if (inquiry->cut_short)
        return seen;
    seen->got = trial_run(inquiry->lab, inquiry->arena, &seen->trial);
    inquiry->cut_short |= process_cancelled() != 0;
    inquiry->diagnosis->builds++;
    if (outcome_is_evidence(seen->got.result.outcome))
        seen->answer = seen->got.result.outcome == OUTCOME_PASS ? ANSWER_PASSES : ANSWER_FAILS;
    return seen;
}

const struct sighting *inquiry_observe(struct inquiry *inquiry, struct trial trial,
                                       const char *change, const char *text)
{
    struct diagnosis *diagnosis = inquiry->diagnosis;
    const char *key = trial_key(inquiry->arena, &trial);
    struct sighting *seen = map_get(&inquiry->sightings, key);

    if (!seen) {
        seen = run_anew(inquiry, trial);
        map_put(inquiry->arena, &inquiry->sightings, key, seen);
    }
    if (text && !seen->recorded && trial.recipe.flags.count <= FLAGS_MAX &&
        diagnosis->experiments.count < EXPERIMENTS_MAX) {
        seen->recorded = true;
        *LIST_PUSH(inquiry->arena, &diagnosis->experiments) = (struct experiment){
            change, text_from_output(inquiry->arena, text, EXPERIMENT_TEXT_BYTES_MAX),
            seen->trial.recipe.flags, seen->got.result.outcome};
    }
    return seen;
}

const struct sighting *inquiry_with(struct inquiry *inquiry, struct strlist flags,
                                    const char *change, const char *text)
{
    struct trial trial = inquiry->trial;

    trial.recipe.flags = flags;
    return inquiry_observe(inquiry, trial, change, text);
}

const struct sighting *inquiry_adding(struct inquiry *inquiry, struct strlist more,
                                      const char *change, const char *text)
{
    return inquiry_with(inquiry, strlist_concat(inquiry->arena, inquiry->trial.recipe.flags, more),
                        change, text);
}

const struct sighting *inquiry_unoptimized(struct inquiry *inquiry)
{
    return inquiry_adding(inquiry, strlist_words(inquiry->arena, inquiry->repertoire->unoptimized),
                          "flags", "unoptimized");
}

struct judgement judge(struct inquiry *inquiry, enum cause cause, enum component component,
                       const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *summary = arena_vprintf(inquiry->arena, format, arguments);
    va_end(arguments);
    return (struct judgement){true, cause, component,
                              text_from_output(inquiry->arena, summary, SUMMARY_BYTES_MAX)};
}
