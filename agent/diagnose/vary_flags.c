/* Experiments that turn optimizations off, or give a meaning to undefined behaviour. */
#include "agent/diagnose/experiments.h"
#include "agent/diagnose/preprocessed_source.h"
#include "common/base/text.h"

#define BY_DESIGN                                                                                  \
    "-fno-math-errno -fsingle-precision-constant -fdefault-real-* -fdefault-double-* -freal-*"

void change_level(struct diagnoser *diagnoser)
{
    enum test_answer answer = experiment_unoptimized(diagnoser)->answer;
    const char *level = flags_level(diagnoser->arena, diagnoser->trial.recipe.flags);

    observe(diagnoser, (struct observed){OBSERVED_UNOPTIMIZED, answer});
    /* The unoptimized build is not always the right one. */
    if (answer == ANSWER_FAILS && diagnoser->flags->levels && (!level || text_equal(level, "-O0")))
        observe(diagnoser,
                (struct observed){
                    OBSERVED_OPTIMIZED,
                    experiment_adding_flags(diagnoser, STRLIST("-O2"), "optimized")->answer});
}

/* Undefined behaviour is mostly exploited by the scalar passes, and wrong code comes most often
 * from the vectorizers. */
void turn_off_vectorizer(struct diagnoser *diagnoser)
{
    struct strlist flags = strlist_words(diagnoser->arena, diagnoser->flags->no_vectorizers);

    if (flags.count && experiment_unoptimized(diagnoser)->answer == ANSWER_PASSES)
        observe(diagnoser,
                (struct observed){
                    OBSERVED_WITHOUT_VECTORIZER,
                    experiment_adding_flags(diagnoser, flags, "without the vectorizers")->answer});
}

void restore_old_behaviour(struct diagnoser *diagnoser)
{
    const struct documented_change *change = diagnoser->flags->documented_changes;

    for (; change && change->flag && !language_is_fortran(diagnoser->language); change++) {
        struct strlist flags = STRLIST(change->flag);

        if (version_compare(diagnoser->toolchain->info.compiler.version, change->since) >= 0 &&
            (!change->code || code_find(diagnoser, diagnoser->toolchain, change->code).all.count) &&
            experiment_adding_flags(diagnoser, flags,
                                    arena_printf(diagnoser->arena, "adding %s", change->flag))
                    ->answer == ANSWER_PASSES)
            observe(diagnoser, (struct observed){OBSERVED_OLD_BEHAVIOUR, ANSWER_PASSES,
                                                 .subject = change->since, .flags = flags,
                                                 .fault = change->fault});
    }
}

/* Returns false if the witness cannot build the program. One that passes may do so by luck, so it
 * is also asked at another level. */
static bool ask_about_tolerance(struct diagnoser *diagnoser, const struct toolchain *witness,
                                struct tolerance tolerance)
{
    struct arena *arena = diagnoser->arena;
    const char *level = flags_level(arena, diagnoser->trial.recipe.flags);
    const char *other_level = text_equal(level, "-O3") ? "-O2" : "-O3";
    struct trial trial = trial_by(diagnoser, witness, NULL);
    enum test_answer answer = experiment_try(diagnoser, trial, NULL, NULL)->answer;

    if (answer == ANSWER_NONE)
        return false;
    if (answer == ANSWER_PASSES && diagnoser->variant) {
        trial = trial_by(diagnoser, witness, other_level);
        answer =
            experiment_try(diagnoser, trial, "compiler",
                           arena_printf(arena, "built by %s at %s", witness->label, other_level))
                ->answer;
    }
    if (answer == ANSWER_FAILS && answer_with_strict_math(diagnoser, trial) != ANSWER_PASSES &&
        tolerance.apply(diagnoser, tolerance.change, &trial)) {
        tolerance.observed.answer =
            experiment_try(
                diagnoser, trial, "compiler",
                arena_printf(arena, "built by %s, %s", witness->label, tolerance.observed.subject))
                ->answer;
        observe_by(diagnoser, witness, tolerance.observed);
    }
    return true;
}

void observe_tolerance(struct diagnoser *diagnoser, struct tolerance tolerance)
{
    static const enum witness kinds[] = {WITNESS_OTHER_FAMILY, WITNESS_LATER_VERSION,
                                         WITNESS_EARLIER_VERSION};
    bool has_later = false;

    tolerance.observed.kind = OBSERVED_FAULT_TOLERATED;
    tolerance.observed.answer = ANSWER_PASSES;
    observe(diagnoser, tolerance.observed);
    for (size_t k = 0; k < COUNT_OF(kinds) && !has_later; k++) {
        struct toolchain_list witnesses = diagnoser_witnesses(diagnoser, kinds[k]);
        bool has_answered = false;

        for (size_t i = 0; i < witnesses.all.count && !has_answered; i++)
            has_answered = ask_about_tolerance(diagnoser, witnesses.all.items[i], tolerance);
        has_later = has_answered && kinds[k] == WITNESS_LATER_VERSION;
    }
}

/* Adds the flag that the trial's compiler has for the fault. */
static bool add_ub_flag(struct diagnoser *diagnoser, const void *change, struct trial *trial)
{
    const struct ub_flag *own = change;

    for (const struct ub_flag *row = ub_flags_of(trial->recipe.toolchain, diagnoser->language);
         row->flag; row++)
        if (row->fault == own->fault) {
            trial->recipe.flags =
                strlist_concat(diagnoser->arena, trial->recipe.flags, STRLIST(row->flag));
            return true;
        }
    return false;
}

static bool drop_redefining_flags(struct diagnoser *diagnoser, const void *change,
                                  struct trial *trial)
{
    const struct strlist *redefining = change;

    trial->recipe.flags = strlist_without(diagnoser->arena, trial->recipe.flags, *redefining);
    return true;
}

/* Under a flag such as -funsigned-char, a program may rightly give another answer. */
static void try_usual_types(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    struct flag_list flags = flags_parse(arena, diagnoser->trial.recipe.flags);
    struct strlist redefining = {0};
    enum fault fault = FAULT_FLAG_BY_DESIGN;
    struct trial trial = diagnoser->trial;

    for (size_t i = 0; i < flags.count; i++)
        if (flags.items[i].traits & FLAG_CHANGES_SEMANTICS ||
            text_matches(flags.items[i].text, BY_DESIGN)) {
            strlist_extend(arena, &redefining, flags.items[i].words);
            if (!text_matches(flags.items[i].text, BY_DESIGN))
                fault = FAULT_BUILD_DEPENDENT;
        }
    const char *text = arena_printf(arena, "without %s", strlist_join(arena, redefining, " "));
    if (redefining.count && drop_redefining_flags(diagnoser, &redefining, &trial) &&
        experiment_try(diagnoser, trial, "flags", text)->answer == ANSWER_PASSES)
        observe_tolerance(diagnoser, (struct tolerance){{.subject = text, .fault = fault},
                                                        drop_redefining_flags,
                                                        &redefining});
}

void tolerate_faults_by_flags(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    const struct ub_flag *rows = ub_flags_of(diagnoser->toolchain, diagnoser->language);
    struct strlist all = {0};

    try_usual_types(diagnoser);
    for (const struct ub_flag *row = rows; row->flag; row++)
        strlist_add(arena, &all, row->flag);
    if (!all.count)
        return;
    if (experiment_adding_flags(diagnoser, all, "with undefined behaviour given a meaning")
            ->answer == ANSWER_FAILS) {
        for (const struct ub_flag *row = rows; row->flag; row++)
            observe(diagnoser,
                    (struct observed){OBSERVED_FAULT_TOLERATED, ANSWER_FAILS, .fault = row->fault});
        return;
    }
    for (const struct ub_flag *row = rows; row->flag; row++) {
        struct strlist flags = STRLIST(row->flag);
        const char *text = arena_printf(arena, "with %s", row->flag);

        if (experiment_adding_flags(diagnoser, flags, text)->answer == ANSWER_PASSES) {
            observe_tolerance(
                diagnoser,
                (struct tolerance){
                    {.subject = text, .flags = flags, .fault = row->fault}, add_ub_flag, row});
            return;
        }
    }
}
