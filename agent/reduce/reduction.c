#include "agent/reduce/reduction.h"

#include <ctype.h>
#include <string.h>

#include "agent/diagnose/preprocessed_source.h"
#include "agent/process/process.h"
#include "agent/reduce/cvise.h"
#include "agent/reduce/pieces.h"
#include "agent/reduce/probes.h"
#include "agent/reduce/saved_progress.h"
#include "agent/reporting/table.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum {
    /* A runner keeps all that it has built. */
    CANDIDATES_FOR_A_RUNNER = 200,
    /* A step is kept to fall back on if it is this much smaller than the one before. */
    STEP_PERCENT = 3,
    /* A program this short is better read without probes. */
    PROBED_LINES_MIN = 50,
    NOTE_INTERVAL_MS = 20 * 1000,
};

/* C-Vise by itself would work through every function of a large program, though most of them go
 * once a call near the top has gone. So it is first led down the calls. */
static const struct reduction_stage {
    enum cvise_passes passes;
    int call_depth;
    bool edits_expressions; /* which so often brings in a fault that the quick test is no saving */
    bool with_probes;       /* at that depth, and then all bodies down to it are cut again */
} stages[] = {
    {PASSES_FOR_UNUSED},
    {PASSES_FOR_BODIES, 0},
    {PASSES_FOR_UNUSED},
    {PASSES_FOR_BODIES, 0, .with_probes = true},
    {PASSES_FOR_BODIES, 1},
    {PASSES_FOR_UNUSED},
    {PASSES_FOR_BODIES, 1, .with_probes = true},
    {PASSES_FOR_BODIES, 2},
    {PASSES_FOR_UNUSED},
    {PASSES_FOR_BODIES, 2, .with_probes = true},
    {PASSES_FOR_SKELETON},
    {PASSES_FOR_STATEMENTS},
    {PASSES_FOR_C, .edits_expressions = true},
    {PASSES_FOR_TEXT, .edits_expressions = true},
};

/* A program that has passed a test. */
struct reduction_step {
    struct arena arena;
    struct file_set files;
    size_t size; /* without comments and white space, so that formatting is no step back */
};

struct reduction_worker {
    struct runner runner;
    int candidates;
};

struct reducer {
    struct runner *runner;
    struct arena *arena;
    const struct failure_test *test;
    struct saved_progress progress;
    int64_t deadline_ms;
    struct reduction_worker *workers;
    size_t stage; /* the first that is not finished */
    bool tests_fully;

    struct piece_list pieces; /* of the run of C-Vise that is under way */

    pthread_mutex_t lock;              /* for what follows */
    struct arena steps_arena;          /* holds only the list */
    LIST(struct reduction_step) steps; /* the first has passed the full test */
    size_t first_size;
    int64_t noted_ms;
};

static size_t lines_of(struct arena *arena, struct file_set files)
{
    size_t count = 0;

    for (size_t i = 0; i < files.count; i++) {
        const char *code = code_without_comments(arena, files.items[i].path, files.items[i].data);

        for (; *(code += strspn(code, " \t\n")); code = strchrnul(code, '\n'))
            count++;
    }
    return count;
}

static struct reduction_step step_of(struct file_set files)
{
    struct reduction_step step = {0};
    struct arena scratch = {0};
    struct file *copies = ARENA_ARRAY(&step.arena, struct file, files.count);

    for (size_t i = 0; i < files.count; i++) {
        const struct file *file = &files.items[i];

        copies[i] = (struct file){arena_strdup(&step.arena, file->path),
                                  arena_copy(&step.arena, file->data, file->size), file->size};
        for (const char *at = code_without_comments(&scratch, file->path, file->data); *at; at++)
            step.size += !isspace((unsigned char)*at);
    }
    arena_free(&scratch);
    step.files = (struct file_set){copies, files.count};
    return step;
}

static struct file_set smallest(const struct reducer *reducer)
{
    return reducer->steps.items[reducer->steps.count - 1].files;
}

static void drop_steps_after(struct reducer *reducer, size_t count)
{
    while (reducer->steps.count > count)
        arena_free(&reducer->steps.items[--reducer->steps.count].arena);
}

static void keep_step(struct reducer *reducer, struct arena *arena, struct file_set files)
{
    struct reduction_step step = step_of(files);

    pthread_mutex_lock(&reducer->lock);
    const struct reduction_step *steps = reducer->steps.items;
    size_t count = reducer->steps.count;
    if (count && step.size > steps[count - 1].size) {
        arena_free(&step.arena);
    } else {
        if (count > 1 && steps[count - 1].size * 100 > steps[count - 2].size * (100 - STEP_PERCENT))
            drop_steps_after(reducer, count - 1);
        *LIST_PUSH(&reducer->steps_arena, &reducer->steps) = step;
        progress_save_unverified(&reducer->progress, arena, files);
    }
    if (count && clock_ms() - reducer->noted_ms >= NOTE_INTERVAL_MS) {
        log_note("Down to %zu%% of its code.",
                 100 * reducer->steps.items[reducer->steps.count - 1].size /
                     (reducer->first_size + 1));
        reducer->noted_ms = clock_ms();
    }
    pthread_mutex_unlock(&reducer->lock);
}

static bool worker_tests(struct reducer *reducer, int number, struct arena *arena,
                         struct smaller_program candidate)
{
    struct reduction_worker *worker = &reducer->workers[number];

    if (worker->candidates == CANDIDATES_FOR_A_RUNNER) {
        runner_close_temporary(&worker->runner);
        worker->candidates = 0;
    }
    if (!worker->candidates && !runner_open_temporary(reducer->runner, &worker->runner))
        return false;
    worker->candidates++;
    return (reducer->tests_fully ? failure_test_fully : failure_test_quickly)(
        &worker->runner, arena, reducer->test, &candidate);
}

/* It suits `struct cvise_job`. */
static bool is_interesting(void *context, int number, struct arena *arena, struct file_set edited,
                           const char *folder)
{
    struct reducer *reducer = context;
    struct smaller_program candidate = {pieces_edited(arena, &reducer->pieces, edited), folder};
    bool holds = worker_tests(reducer, number, arena, candidate);

    if (holds)
        keep_step(reducer, arena, candidate.files);
    return holds;
}

static bool passes_suit(const struct reducer *reducer, enum cvise_passes passes,
                        const struct file *file)
{
    const char *path = file->path;
    enum language language = language_of_file(path);
    bool is_fortran =
        language_is_fortran(language == LANGUAGE_NONE ? reducer->test->variant.language : language);

    if (passes == PASSES_TO_FORMAT &&
        text_equal(file->data, file_set_find(reducer->test->variant.sources, path)->data))
        return false;
    if (passes == PASSES_FOR_SKELETON)
        return language_is_fortran(language);
    return (is_fortran || file_is_assembly(path)) == (passes == PASSES_FOR_TEXT);
}

static enum cvise_end run_passes(struct reducer *reducer, struct reduction_stage stage,
                                 struct error *error)
{
    enum cvise_passes passes = stage.passes;
    struct reduction_step start = step_of(smallest(reducer));
    struct arena *arena = &start.arena;

    reducer->pieces = (struct piece_list){start.files};
    if (passes == PASSES_FOR_BODIES)
        reducer->pieces = pieces_at_call_depth(arena, start.files, stage.call_depth);
    else if (passes == PASSES_FOR_UNUSED)
        reducer->pieces = pieces_unused(arena, start.files);
    else
        for (size_t i = 0; i < start.files.count; i++)
            if (passes_suit(reducer, passes, &start.files.items[i]))
                pieces_add_file(arena, &reducer->pieces, i, passes == PASSES_FOR_SKELETON);
    struct cvise_job job = {pieces_shown(arena, &reducer->pieces),
                            passes,
                            reducer->runner->jobs,
                            passes == PASSES_TO_FORMAT ? INT64_MAX : reducer->deadline_ms,
                            is_interesting,
                            reducer};
    enum cvise_end end = job.files.count ? cvise_run(arena, &job, error) : CVISE_FINISHED;
    arena_free(arena);
    return end;
}

static bool holds_fully(struct reducer *reducer, struct file_set files)
{
    struct arena arena = {0};
    bool holds = files.count && failure_test_fully(reducer->runner, &arena, reducer->test,
                                                   &(struct smaller_program){files});

    arena_free(&arena);
    return holds;
}

/* Finds a late step that passes the full test, by bisection, and keeps only that. Returns whether
 * it was the last. */
static bool verify_steps(struct reducer *reducer)
{
    size_t count = reducer->steps.count, good = 0, bad = count;

    for (size_t step = count - 1; bad - good > 1; step = (good + bad) / 2)
        if (reducer->tests_fully || holds_fully(reducer, reducer->steps.items[step].files))
            good = step;
        else
            bad = step;
    struct reduction_step verified = reducer->steps.items[good];
    reducer->steps.items[good] = reducer->steps.items[0];
    reducer->steps.items[0] = verified;
    drop_steps_after(reducer, 1);
    return good == count - 1;
}

static void drop_empty_files(struct reducer *reducer)
{
    struct arena *arena = reducer->arena;
    struct file_set all = smallest(reducer);
    LIST(struct file) rest = {0};

    for (size_t i = 0; i < all.count; i++)
        if (*text_trim(arena, all.items[i].data))
            *LIST_PUSH(arena, &rest) = all.items[i];
    struct file_set files = {rest.items, rest.count};
    if (files.count < all.count && holds_fully(reducer, files))
        keep_step(reducer, arena, files);
}

static bool save_progress(const struct reducer *reducer, struct error *error)
{
    return progress_save(&reducer->progress, reducer->arena, smallest(reducer), reducer->stage,
                         error);
}

static enum cvise_end run_stage(struct reducer *reducer, struct reduction_stage stage,
                                struct error *error)
{
    const struct failure_test *test = reducer->test;

    reducer->tests_fully =
        stage.edits_expressions ||
        (!test->has_sanitizers && test->symptom.outcome != OUTCOME_COMPILER_CRASH);
    for (;;) {
        enum cvise_end end = run_passes(reducer, stage, error);

        if (end == CVISE_FAILED || verify_steps(reducer))
            return end;
        reducer->tests_fully = true;
    }
}

/* It suits probes_edit(). */
static bool holds_in_time(void *context, struct file_set files)
{
    struct reducer *reducer = context;
    struct arena arena = {0};

    reducer->tests_fully = false;
    bool holds = clock_ms() < reducer->deadline_ms &&
                 worker_tests(reducer, 0, &arena, (struct smaller_program){files});
    arena_free(&arena);
    return holds;
}

/* Keeps the outcome only if it is smaller, with those probes that it cannot do without. */
static void keep_smaller_without_probes(struct reducer *reducer, struct arena *arena,
                                        struct file_set before)
{
    struct file_set files = smallest(reducer);

    files = probes_edit(arena, files, probes_to_remove(arena, files), holds_in_time, reducer);
    drop_steps_after(reducer, 0);
    keep_step(reducer, arena, before);
    keep_step(reducer, arena, files);
    reducer->tests_fully = false;
    verify_steps(reducer);
}

static enum cvise_end run_with_probes(struct reducer *reducer, int depth, struct error *error)
{
    struct reduction_step before = step_of(smallest(reducer));
    struct arena *arena = &before.arena;
    struct probe_edits probes = {0};
    enum cvise_end end = CVISE_FINISHED;

    if (failure_is_in_output(reducer->test) && lines_of(arena, before.files) >= PROBED_LINES_MIN)
        probes = probes_to_add(arena, before.files, depth);
    struct file_set files = probes_edit(arena, before.files, probes, holds_in_time, reducer);
    if (clock_ms() >= reducer->deadline_ms) {
        end = CVISE_OUT_OF_TIME;
    } else if (probes.all.count && holds_fully(reducer, files)) {
        drop_steps_after(reducer, 0);
        keep_step(reducer, arena, files);
        for (int cut = 0; cut <= depth && end == CVISE_FINISHED; cut++) {
            end = run_stage(reducer, (struct reduction_stage){PASSES_FOR_BODIES, cut}, error);
            if (end == CVISE_FINISHED)
                end = run_stage(reducer, (struct reduction_stage){PASSES_FOR_UNUSED}, error);
        }
        /* After an interruption nothing passes a test, so the saved progress must stay as it is. */
        if (!process_cancelled())
            keep_smaller_without_probes(reducer, arena, before.files);
    }
    arena_free(arena);
    return end;
}

static bool shrink(struct reducer *reducer, struct error *error)
{
    enum cvise_end end = CVISE_FINISHED;

    while (end == CVISE_FINISHED && reducer->stage < COUNT_OF(stages)) {
        struct reduction_stage stage = stages[reducer->stage];

        if (!save_progress(reducer, error))
            return false;
        end = stage.with_probes ? run_with_probes(reducer, stage.call_depth, error)
                                : run_stage(reducer, stage, error);
        reducer->stage += end == CVISE_FINISHED;
    }
    if (!end || !run_stage(reducer, (struct reduction_stage){PASSES_TO_FORMAT}, error))
        return false;
    drop_empty_files(reducer);
    return process_cancelled() ? error_set(error, "interrupted") : save_progress(reducer, error);
}

static struct file_set files_to_resume(struct reducer *reducer)
{
    struct file_set saved[] = {progress_read_unverified(&reducer->progress, reducer->arena),
                               progress_read(&reducer->progress, reducer->arena)};

    for (size_t i = 0; i < COUNT_OF(saved); i++)
        if (holds_fully(reducer, saved[i]))
            return saved[i];
    return (struct file_set){0};
}

static bool reduce_in(struct reducer *reducer, bool fresh, struct reduction *out,
                      struct error *error)
{
    struct arena *arena = reducer->arena;

    if (!fresh &&
        !progress_read_stage(&reducer->progress, arena, COUNT_OF(stages), &reducer->stage, error))
        return false;
    struct file_set earlier = fresh ? (struct file_set){0} : files_to_resume(reducer);
    if (process_cancelled())
        return error_set(error, "interrupted");
    reducer->stage = earlier.count ? reducer->stage : 0;
    keep_step(reducer, arena, earlier.count ? earlier : reducer->test->variant.sources);
    if (earlier.count)
        log_note("An earlier reduction got to %s; --fresh starts anew.",
                 count_of(arena, lines_of(arena, earlier), "line"));
    reducer->first_size = reducer->steps.items[0].size;
    if (!(reducer->stage < COUNT_OF(stages) ? shrink(reducer, error)
                                            : save_progress(reducer, error)))
        return false;
    out->is_finished = reducer->stage == COUNT_OF(stages);
    struct smaller_program result = {progress_read(&reducer->progress, arena)};
    failure_test_quickly(reducer->runner, arena, reducer->test, &result);
    out->files = result.files;
    out->expected = result.expected;
    out->lines = lines_of(arena, out->files);
    return true;
}

/* A trial's own key does not cover headers. */
static const char *key_of(struct arena *arena, const struct failure_test *test)
{
    struct strlist texts = {0};

    strlist_add(arena, &texts, trial_key(arena, test->failure.trial));
    for (size_t i = 0; i < test->variant.sources.count; i++)
        strlist_add(arena, &texts, test->variant.sources.items[i].data);
    return hash_of_texts(arena, texts);
}

bool reduce(struct runner *runner, struct arena *arena, const struct failure_test *test,
            int64_t deadline_ms, bool fresh, struct reduction *reduction, struct error *error)
{
    const char *state = xdg_directory(arena, XDG_STATE);

    if (!state)
        return error_set(error, "there is no folder to keep it in; set HOME or XDG_STATE_HOME");
    struct reducer reducer = {
        .runner = runner,
        .arena = arena,
        .test = test,
        .progress = {arena_printf(arena, "%s/reductions/%s", state, key_of(arena, test)),
                     test->variant.sources},
        .deadline_ms = deadline_ms,
        .workers = ARENA_ARRAY(arena, struct reduction_worker, (size_t)runner->jobs),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .noted_ms = clock_ms()};

    *reduction = (struct reduction){reducer.progress.folder,
                                    .lines_before = lines_of(arena, test->variant.sources)};
    bool ok = reduce_in(&reducer, fresh, reduction, error);
    for (int i = 0; i < runner->jobs; i++)
        if (reducer.workers[i].candidates)
            runner_close_temporary(&reducer.workers[i].runner);
    drop_steps_after(&reducer, 0);
    arena_free(&reducer.steps_arena);
    return ok;
}
