#include "agent/runner/trial.h"

#include "agent/process/sandbox.h"
#include "agent/runner/control_program.h"
#include "agent/runner/gpu_instructions.h"
#include "agent/runner/gpu_listing.h"
#include "agent/runner/skip_rules.h"
#include "agent/toolchain/offload.h"
#include "common/base/hash.h"
#include "common/base/text.h"

/* Sorted, since a map's order differs from one process to the next. */
static struct strlist override_keys(struct arena *arena, const struct map *overrides)
{
    struct strlist keys = {0};

    for (size_t i = 0; i < overrides->capacity; i++) {
        const struct unit_override *override = overrides->slots[i].value;
        struct hash hash;

        if (!overrides->slots[i].key)
            continue;
        hash_start(&hash);
        hash_add_list(&hash,
                      STRLIST(overrides->slots[i].key, toolchain_key(arena, override->toolchain)));
        hash_add_list(&hash, override->flags);
        if (override->copy)
            hash_add_list(&hash, STRLIST(override->copy->path, override->copy->data));
        strlist_add(arena, &keys, hash_finish(&hash, arena));
    }
    strlist_sort(&keys);
    return keys;
}

const char *trial_key(struct arena *arena, const struct trial *trial)
{
    const struct recipe *recipe = &trial->recipe;
    const struct variant *variant = recipe->variant;
    struct unit_list units = variant ? recipe_units(arena, recipe) : (struct unit_list){0};
    struct hash hash;

    hash_start(&hash);
    hash_add_text(&hash,
                  arena_printf(arena, "%s %d %d %d %d %d %d", variant ? variant->revision : "",
                               variant ? variant->timeout_s : 0, trial->threads, trial->gpu,
                               trial->runs_min, trial->repeat, trial->keep_output));
    hash_add_list(&hash, STRLIST(toolchain_key(arena, recipe->toolchain),
                                 toolchain_key(arena, recipe->assembler)));
    hash_add_list(&hash, recipe->flags);
    hash_add_number(&hash, recipe->links_backwards);
    launcher_hash(&hash, &trial->launcher);
    for (size_t i = 0; i < units.all.count; i++) {
        hash_add_text(&hash, toolchain_key(arena, units.all.items[i].toolchain));
        hash_add_list(&hash, units.all.items[i].flags);
    }
    hash_add_list(&hash, override_keys(arena, &recipe->overrides));
    return hash_finish(&hash, arena);
}

static const char *card_of(const struct runner *runner, struct arena *arena,
                           const struct trial *trial)
{
    return gpu_arch(arena, &runner->fingerprint.machine.gpus.items[trial->gpu]);
}

struct recipe trial_recipe(const struct runner *runner, struct arena *arena,
                           const struct trial *trial)
{
    struct recipe recipe = trial->recipe;

    if (trial->gpu != NO_GPU && !recipe.variant->offload)
        recipe.gpu_target = gpu_target_for_card(toolchain_gpu_targets(recipe.toolchain),
                                                card_of(runner, arena, trial));
    return recipe;
}

const struct gpu_code *trial_gpu_code(const struct runner *runner, struct arena *arena,
                                      const struct trial *trial)
{
    struct recipe recipe = trial_recipe(runner, arena, trial);

    return trial->gpu == NO_GPU
               ? NULL
               : gpu_code_choose(recipe_gpu_code(arena, &recipe), card_of(runner, arena, trial));
}

/* Records what the flags mean over all steps and languages. Returns a compiler's refusal, if any,
 * and then says in `machine_trouble` whether the machine was at fault. */
static const char *resolve(struct arena *arena, const struct recipe *recipe,
                           struct trial_result *out)
{
    const struct variant *variant = recipe->variant;
    const struct resolved_flags *tried =
        toolchain_resolve(recipe->toolchain, variant->language, recipe_flags(arena, recipe, NULL));
    struct result *result = &out->result;

    out->machine_trouble = tried->machine_trouble;
    if (tried->refusal)
        return tried->refusal;
    out->toolchain = tried->info;
    result->march = tried->march;
    struct unit_list units = recipe_units(arena, recipe);
    for (size_t i = 0; i < units.all.count; i++) {
        const struct unit *unit = &units.all.items[i];
        const struct resolved_flags *resolved = toolchain_resolve(
            unit->toolchain, driver_language(unit->toolchain, unit->path), unit->flags);

        out->machine_trouble = resolved->machine_trouble;
        if (resolved->refusal)
            return resolved->refusal;
        result->permits |= resolved->permits;
        for (size_t f = 0; f < resolved->isa.count; f++)
            strlist_add_unique(arena, &result->isa, resolved->isa.items[f]);
    }
    strlist_sort(&result->isa);
    return NULL;
}

/* Why the trial cannot be made on this machine, or NULL. */
static const char *obstacle(const struct runner *runner, struct arena *arena,
                            const struct recipe *recipe, struct trial_result *out)
{
    const struct machine *machine = &runner->fingerprint.machine;
    const struct variant *variant = recipe->variant;

    if (variant->arch && !text_equal(variant->arch, machine->arch))
        return arena_printf(arena, "it is for %s only", variant->arch);
    const char *unwanted = skip_rules_reason(
        arena, variant,
        recipe_flags(arena, recipe, &variant->steps.items[variant->steps.count - 1]));
    if (unwanted)
        return unwanted;
    const char *refusal = resolve(arena, recipe, out);
    if (refusal)
        return refusal;
    const char *undone = toolchain_undone_flag(recipe->toolchain, variant->language,
                                               variant->required_flags, recipe->flags);
    if (undone)
        return arena_printf(arena, "these flags undo the required %s", undone);
    const char *missing =
        isa_first_missing(strlist_concat(arena, variant->isa, out->result.isa), &machine->cpu);
    return missing ? arena_printf(arena, "this CPU lacks %s", missing) : NULL;
}

static enum outcome outcome_of(const struct runs *runs, const struct variant *variant,
                               permit_set permits)
{
    struct result result = {.permits = permits};

    runs_conclude(runs, variant, &result);
    return result.outcome;
}

/* A failure on a GPU counts only if the control passes after it too. If the control shows that the
 * driver has become slower to start, a timeout is tried once more. */
static struct stage_failure run_on_gpu(struct runner *runner, struct arena *arena,
                                       const struct recipe *recipe, struct launch launch,
                                       struct trial_result *out)
{
    int start_ms = runner->gpu_start_ms[launch.gpu];
    const struct runs *runs = execute(runner, arena, &launch);
    enum outcome outcome = outcome_of(runs, launch.variant, out->result.permits);
    struct stage_failure control = {OUTCOME_PASS};

    if (outcome_misbehaves(outcome) && outcome != OUTCOME_DIFFERS)
        control = control_run_again(runner, arena, recipe, launch.threads, launch.gpu, runs);
    if (control.outcome)
        return control;
    if (outcome == OUTCOME_TIMEOUT &&
        runner->gpu_start_ms[launch.gpu] > GPU_START_FACTOR * start_ms) {
        launch.repeat = -1 - launch.repeat;
        runs = execute(runner, arena, &launch);
    }
    out->runs = runs;
    return control;
}

static struct stage_failure build_and_run(struct runner *runner, struct arena *arena,
                                          const struct trial *trial, struct trial_result *out)
{
    struct recipe recipe = trial_recipe(runner, arena, trial);
    const struct variant *variant = recipe.variant;

    /* Every build starts here, so no command can forget to ask. */
    if (variant->reproducer->is_signed && !sandbox_confines_files())
        return failure_machine_trouble(
            arena, "a downloaded reproducer runs only in a sandbox that confines files");
    const char *reason = obstacle(runner, arena, &recipe, out);
    if (reason)
        return out->machine_trouble ? failure_machine_trouble(arena, reason)
                                    : failure_skip(arena, reason);
    const struct gpu_code *code = trial_gpu_code(runner, arena, trial);
    if (code) {
        out->result.gpu_target = code->target;
        out->result.gpu_jit = code->is_ptx;
    }
    if (trial->count_emitted && variant_needs_gpu(variant)) {
        struct stage_failure failure = emitted_count(runner, arena, &recipe, code, &out->result);

        if (failure.outcome && trial->gpu == NO_GPU)
            return failure;
    }
    if (variant_needs_gpu(variant) && trial->gpu == NO_GPU)
        return failure_skip(arena, runner->fingerprint.no_gpu_reason);
    if (variant->language == LANGUAGE_CUDA && !code)
        return failure_skip(
            arena, arena_printf(arena, "these flags build no code that runs on this %s GPU",
                                card_of(runner, arena, trial)));
    /* While another thread runs the control, start this build: its stages are remembered. */
    if (control_is_under_way(runner->lasting, arena, &recipe, trial->threads, trial->gpu))
        build_program(runner, arena, &recipe);
    struct stage_failure control =
        control_run(runner->lasting, arena, &recipe, trial->threads, trial->gpu);
    if (control.outcome)
        return control;
    out->program = build_program(runner, arena, &recipe);
    if (out->program.failure.outcome)
        return out->program.failure;
    if (variant->offload) {
        const char *ptx = offloaded_ptx(runner, arena, &out->program);

        out->result.gpu_target = ptx ? ptx_target(arena, ptx) : NULL;
        out->result.gpu_jit = out->result.gpu_target != NULL;
    }
    struct launch launch = {variant,         recipe.toolchain, out->program.files,
                            trial->threads,  trial->gpu,       trial->keep_output,
                            trial->runs_min, trial->repeat,    trial->launcher};
    if (trial->gpu != NO_GPU)
        return run_on_gpu(runner, arena, &recipe, launch, out);
    out->runs = execute(runner, arena, &launch);
    return (struct stage_failure){OUTCOME_PASS};
}

struct trial_result trial_run(struct runner *runner, struct arena *arena, const struct trial *trial)
{
    const struct variant *variant = trial->recipe.variant;
    struct trial_result out = {.result = {.reproducer = variant->reproducer->id,
                                          .variant = variant->name,
                                          .revision = variant->revision,
                                          .flags = trial->recipe.flags,
                                          .threads = trial->threads,
                                          .gpu = trial->gpu,
                                          .sandbox = sandbox_level()},
                               .toolchain = &trial->recipe.toolchain->info};
    struct stage_failure failure = build_and_run(runner, arena, trial, &out);

    if (out.runs) {
        out.worst = runs_conclude(out.runs, variant, &out.result);
        out.machine_trouble = out.worst->machine_trouble;
    } else {
        out.result.outcome = failure.outcome;
        out.result.reason = failure.reason;
        out.result.log = failure.log;
        out.machine_trouble = failure.machine_trouble;
    }
    return out;
}
