/* The verdict for a terminal. */
#include "agent/try/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "agent/reporting/table.h"
#include "agent/runner/outputs.h"
#include "common/analysis/findings.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

enum { LAST_WORDS_BYTES_MAX = 200, ASSEMBLY_LINES_MAX = 24, LABEL_COLUMNS = 19, TEXT_COLUMNS = 79 };

static const char *headline_without_failures(struct arena *arena, const struct investigation *in)
{
    const struct reference *reference = &in->reference;
    const char *builds = count_of(arena, in->tested, "build");

    if (in->machine_trouble)
        return arena_printf(arena,
                            "No failure was seen in %s, but trouble with this machine kept others "
                            "from being tested.",
                            builds);
    if (!reference->output)
        return arena_printf(
            arena,
            "No failure was seen in %s, but only the exit status was checked, since no reference "
            "build ran to a good end. Give --expect, or add --flags=-O0 to find out why.",
            builds);
    if (!in->program->expected && !reference->digests.count)
        return arena_printf(
            arena,
            "The exit status is 0 in %s, and there was nothing else to compare: the program prints "
            "nothing and writes no file. Unless it checks itself, have it print its answer.",
            builds);
    if (reference->dispute)
        return arena_printf(arena,
                            "In %s, the program prints what %s. But unoptimized, %s. To find out "
                            "why, add --flags=-O0.",
                            builds, reference->source, reference->dispute);
    if (reference->is_optimized)
        return arena_printf(
            arena,
            "In %s, the program prints what %s. But no unoptimized build ran to a good end. "
            "To find out why, add --flags=-O0.",
            builds, reference->source);
    return arena_printf(
        arena, "%s. In %s, the program prints what %s.",
        reference->is_unstable
            ? "The output varies from run to run, though not in the builds that you asked for"
        : reference->ignored.count ? "No difference was seen"
                                   : "Nothing misbehaves",
        builds, reference->source);
}

/* Whether the reference needs telling apart from a failing build that is unoptimized too. */
static bool fails_unoptimized(struct arena *arena, const struct investigation *in)
{
    for (size_t i = 0; i < in->explanations.all.count; i++) {
        const char *level =
            flags_level(arena, in->explanations.all.items[i].failure->trial->recipe.flags);

        if (!level || text_equal(level, "-O0"))
            return true;
    }
    return false;
}

static const char *headline_with_failures(struct arena *arena, const struct investigation *in)
{
    const struct reference *reference = &in->reference;
    struct buffer text = {0};

    if (reference->is_unstable)
        return "The program prints something else from run to run, even unoptimized.";
    if (!in->passes_somewhere &&
        (!in->explanations.all.count ||
         in->explanations.all.items[0].diagnosis.cause == CAUSE_UNDETERMINED))
        return "The program fails under every compiler and flag that was tried, even unoptimized, "
               "so look first at the program and at what it expects. " SANDBOX_ADVICE ".";
    buffer_add_text(&text, "The program misbehaves");
    if (in->tested > 1)
        buffer_printf(&text, " in %zu of %s", in->failing, count_of(arena, in->tested, "build"));
    if (reference->output)
        buffer_printf(&text, ", against what %s", reference->source);
    if (reference->output && reference->trial.threads == 1 && in->plan.trials.items[0].threads > 1)
        buffer_add_text(&text, " on one thread");
    if (fails_unoptimized(arena, in) &&
        strstr(flags_text(arena, reference->trial.recipe.flags), "zero"))
        buffer_add_text(&text, ", with unset variables zeroed");
    buffer_add_text(&text, reference->dispute ? ". The compilers disagree even unoptimized, so "
                                                "that reference may itself be the wrong one."
                                              : ".");
    return buffer_finish(&text, arena);
}

const char *verdict_headline(struct arena *arena, const struct investigation *in)
{
    const char *headline =
        in->failing ? headline_with_failures(arena, in) : headline_without_failures(arena, in);
    struct strlist ignored = {0};

    for (size_t i = 0; i < in->reference.ignored.count; i++)
        strlist_add(arena, &ignored, output_words(in->reference.ignored.items[i]));
    if (!ignored.count)
        return headline;
    return arena_printf(
        arena,
        "%s What goes to %s varies as a log with times would, and was not compared. "
        "To compare it, add --output %s.",
        headline, strlist_join(arena, ignored, " and "), in->reference.ignored.items[0]);
}

/* Whether a change of that size is a matter of rounding, and not the effect of a fault. */
static bool is_rounding(const struct diagnosis *diagnosis, double change)
{
    const double small = 1e-4;

    return change > 0 && (diagnosis->cause == CAUSE_PERMITTED_OPTIMIZATION ||
                          diagnosis->cause == CAUSE_TEST_TOO_STRICT ||
                          (diagnosis->cause == CAUSE_UNDETERMINED && change < small));
}

const char *tolerance_for(struct arena *arena, const struct diagnosis *diagnosis, double change)
{
    if (!is_rounding(diagnosis, change))
        return NULL;
    /* One digit, rounded up, and a little more so that reading it back cannot round it down. */
    double unit = pow(10, floor(log10(change))), tolerance = ceil(change / unit * 1.01) * unit;
    return tolerance < 1 - unit / 2 ? arena_printf(arena, "%.0e", tolerance) : NULL;
}

static void add_part(struct arena *arena, struct verdict_parts *parts, const char *label,
                     struct strlist lines)
{
    if (lines.count && lines.items[0])
        *LIST_PUSH(arena, &parts->all) = (struct verdict_part){label, strlist_clone(arena, lines)};
}

static void add_part_with_code(struct arena *arena, struct verdict_parts *parts, const char *label,
                               const char *line, const char *code)
{
    if (line)
        *LIST_PUSH(arena, &parts->all) =
            (struct verdict_part){label, strlist_clone(arena, STRLIST(line)), .code = code};
}

static const char *location_words(struct arena *arena, struct source_location place)
{
    return arena_printf(arena, "%s%s%s%s", place.file ? place.file : "",
                        place.line ? arena_printf(arena, ":%d", place.line) : "",
                        !place.function ? ""
                        : place.file    ? ", in "
                                        : "in ",
                        place.function ? place.function : "");
}

static const char *change_words(struct arena *arena, const struct diagnosis *diagnosis,
                                double change)
{
    const char *tolerance = tolerance_for(arena, diagnosis, change);

    if (!is_rounding(diagnosis, change))
        return NULL;
    if (!tolerance)
        return arena_printf(arena,
                            "A number moves by %.0f%% of its size, which no tolerance accepts.",
                            change * 100);
    return arena_printf(arena,
                        "Numbers move by up to %.2g of their size. --tolerance %s accepts that.",
                        change, tolerance);
}

static const char *cause_words(struct arena *arena, const struct diagnosis *diagnosis)
{
    const char *component = component_names[diagnosis->component];
    const char *confidence =
        diagnosis->cause == CAUSE_UNDETERMINED ? NULL : confidence_names[diagnosis->confidence];

    return arena_printf(arena, "%s%s%s", cause_names[diagnosis->cause],
                        component ? arena_printf(arena, " (%s)", component) : "",
                        confidence ? arena_printf(arena, ", with %s confidence", confidence) : "");
}

/* Those that the summary has not said already. */
static struct strlist further_evidence(struct arena *arena, const struct diagnosis *diagnosis,
                                       struct strlist evidence)
{
    struct strlist further = {0};

    for (size_t i = 0; i < evidence.count; i++)
        if (!strstr(diagnosis->summary, evidence.items[i]))
            strlist_add(arena, &further, evidence.items[i]);
    return further;
}

static void add_locations(struct arena *arena, struct verdict_parts *parts,
                          const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->locations.count; i++) {
        const struct source_location *at = &diagnosis->locations.items[i];

        add_part_with_code(arena, parts, "Where", location_words(arena, *at), at->excerpt);
        add_part(arena, parts, "Verified", STRLIST(at->evidence));
        add_part(arena, parts, "Pass", STRLIST(at->pass));
        add_part_with_code(arena, parts, "Narrowest cure", at->cure, at->cure_code);
    }
    add_part(arena, parts, diagnosis->locations.count ? "Note" : "Where",
             STRLIST(diagnosis->location_note));
}

static struct verdict_parts parts_of(struct arena *arena, const struct diagnosis *diagnosis,
                                     double change, bool has_minimal_flags)
{
    bool is_faulty = diagnosis->cause == CAUSE_NONPORTABLE_CODE;
    struct strlist workarounds = {0};
    struct verdict_parts parts = {0};

    for (size_t i = 0; i < diagnosis->workarounds.count; i++)
        strlist_add(arena, &workarounds, flags_text(arena, diagnosis->workarounds.items[i]));
    add_part(arena, &parts, "Fix", STRLIST(diagnosis->fix));
    add_locations(arena, &parts, diagnosis);
    add_part(arena, &parts, "Size of change", STRLIST(change_words(arena, diagnosis, change)));
    add_part(arena, &parts, "Cause", STRLIST(cause_words(arena, diagnosis)));
    /* Flags are beside the point where the program is what must change. */
    if (workarounds.count || (!diagnosis->fix && !diagnosis->next_step && !is_faulty))
        add_part(arena, &parts, "Avoid it with",
                 STRLIST(workarounds.count ? strlist_join(arena, workarounds, ", or ")
                                           : "no flag that was tried"));
    if (!is_faulty && has_minimal_flags)
        add_part(arena, &parts, "Still fails with",
                 STRLIST(flags_text(arena, diagnosis->minimal_flags)));
    add_part(arena, &parts, "Evidence for",
             further_evidence(arena, diagnosis, diagnosis->evidence_for));
    add_part(arena, &parts, "Evidence against",
             further_evidence(arena, diagnosis, diagnosis->evidence_against));
    add_part(arena, &parts, "To settle it", STRLIST(diagnosis->next_step));
    return parts;
}

struct verdict_parts verdict_parts(struct arena *arena, const struct diagnosis *diagnosis,
                                   double change)
{
    return parts_of(arena, diagnosis, change, true);
}

struct verdict_parts project_verdict_parts(struct arena *arena, const struct diagnosis *diagnosis)
{
    return parts_of(arena, diagnosis, 0, false);
}

/* Prints the text to the right of the label, and wraps it within that column. */
static void print_labelled(struct arena *arena, const char *label, const char *text)
{
    struct strlist words = strlist_words(arena, text_for_terminal(arena, text));
    size_t column = 0;

    printf("  %-*s", LABEL_COLUMNS, label);
    for (size_t i = 0; i < words.count; i++) {
        if (column && column + 1 + strlen(words.items[i]) > TEXT_COLUMNS) {
            printf("\n  %*s", LABEL_COLUMNS, "");
            column = 0;
        }
        column += (size_t)printf("%s%s", column ? " " : "", words.items[i]);
    }
    printf("\n");
}

/* Its start, where the diagnosis has narrowed it to the place's function. */
static void print_assembly(struct arena *arena, const struct diagnosis *diagnosis)
{
    if (!diagnosis->assembly_diff || !diagnosis->locations.count ||
        !diagnosis->locations.items[0].function || !diagnosis->locations.items[0].evidence ||
        diagnosis->cause == CAUSE_NONPORTABLE_CODE)
        return;
    struct strlist lines = strlist_split(arena, diagnosis->assembly_diff, "\n");
    bool is_cut = lines.count > ASSEMBLY_LINES_MAX;

    print_labelled(arena, "Assembly:",
                   is_cut ? "The start of the difference. --markdown shows more."
                          : "The difference.");
    for (size_t i = 0; i < lines.count && i < ASSEMBLY_LINES_MAX; i++)
        printf("    %s\n", text_for_terminal(arena, lines.items[i]));
}

void verdict_parts_print(struct arena *arena, struct verdict_parts parts)
{
    for (size_t p = 0; p < parts.all.count; p++) {
        for (size_t i = 0; i < parts.all.items[p].lines.count; i++)
            print_labelled(arena, i ? "" : arena_printf(arena, "%s:", parts.all.items[p].label),
                           parts.all.items[p].lines.items[i]);
        /* It gets no indent, since columns matter to fixed-form Fortran. */
        if (parts.all.items[p].code)
            printf("\n%s\n\n", text_for_terminal(arena, parts.all.items[p].code));
    }
}

void diagnosis_print(struct arena *arena, const struct diagnosis *diagnosis,
                     struct verdict_parts parts)
{
    paragraph_print(arena, diagnosis->summary, 2);
    verdict_parts_print(arena, parts);
    print_assembly(arena, diagnosis);
}

/* Whether two toolchains' diagnoses tell the same story. */
static bool alike(const struct diagnosis *a, const struct diagnosis *b)
{
    if (a->cause == CAUSE_NONPORTABLE_CODE && a->cause == b->cause && a->locations.count &&
        b->locations.count)
        return text_equal(a->fix, b->fix) &&
               text_equal(a->locations.items[0].file, b->locations.items[0].file) &&
               a->locations.items[0].line == b->locations.items[0].line;
    return text_equal(a->summary, b->summary) && !a->workarounds.count == !b->workarounds.count &&
           (!a->workarounds.count ||
            strlist_equal(a->workarounds.items[0], b->workarounds.items[0]));
}

static const char *configuration_of(struct arena *arena, const struct trial *trial)
{
    return arena_printf(arena, "%s with %s%s", trial->recipe.toolchain->label,
                        flags_text(arena, trial->recipe.flags),
                        trial->threads ? arena_printf(arena, " on %d threads", trial->threads)
                                       : "");
}

/* Why a program gave up is usually in the last thing that it said. */
static void print_last_line(struct arena *arena, const struct result *result)
{
    const struct check_value *status = result_check(result, EXIT_CHECK_NAME);
    struct strlist lines = strlist_split(arena, result->log ? result->log : "", "\n");

    if (status && status->got && lines.count)
        paragraph_print(arena,
                        arena_printf(arena, "It last said: %s",
                                     text_from_output(arena, lines.items[lines.count - 1],
                                                      LAST_WORDS_BYTES_MAX)),
                        2);
}

static void print_explanations(struct arena *arena, const struct investigation *in)
{
    const struct explanation *all = in->explanations.all.items;
    size_t count = in->explanations.all.count;
    bool *shown = ARENA_ARRAY(arena, bool, count);

    for (size_t i = 0; i < count; i++) {
        struct strlist others = {0};

        if (shown[i])
            continue;
        printf("\n");
        paragraph_print(arena,
                        arena_printf(arena, "%s: %s.",
                                     configuration_of(arena, all[i].failure->trial),
                                     failure_symptom(arena, in, all[i].failure)),
                        0);
        print_last_line(arena, &in->results[all[i].failure->seq].result);
        double change = explanation_change(in, &all[i]);
        for (size_t later = i + 1; later < count; later++)
            if (alike(&all[i].diagnosis, &all[later].diagnosis)) {
                shown[later] = true;
                change = fmax(change, explanation_change(in, &all[later]));
                strlist_add(arena, &others, configuration_of(arena, all[later].failure->trial));
            }
        diagnosis_print(arena, &all[i].diagnosis, verdict_parts(arena, &all[i].diagnosis, change));
        if (others.count)
            paragraph_print(
                arena, arena_printf(arena, "Likewise %s.", strlist_join(arena, others, "; ")), 2);
    }
}

/* The same inference as the server's, over this machine's few results. */
static void print_pattern(struct arena *arena, const struct investigation *in)
{
    const struct machine *machine = &in->runner->fingerprint.machine;
    struct evidence evidence = {.variant = in->variant};

    if (in->failing == in->tested)
        return;
    for (size_t i = 0; i < in->plan.trials.count; i++) {
        const struct result *result = &in->results[i].result;
        struct factor_input input = {result,
                                     in->variant,
                                     machine,
                                     result->gpu == NO_GPU ? NULL
                                                           : &machine->gpus.items[result->gpu],
                                     "here",
                                     "you",
                                     in->results[i].toolchain};

        evidence_add_result(arena, &evidence, &input, true, NULL);
    }
    const struct findings *found = findings_infer(arena, &evidence, &(struct findings_options){0});
    for (size_t i = 0; i < found->all.count; i++)
        paragraph_print(arena, arena_printf(arena, "%s.", found->all.items[i].headline), 2);
}

static void print_untested(struct arena *arena, const struct investigation *in)
{
    struct strlist reasons = {0};

    for (size_t i = 0; i < in->plan.trials.count; i++)
        if (!outcome_is_evidence(in->results[i].result.outcome))
            strlist_add_unique(arena, &reasons,
                               arena_printf(arena, "%s: %s",
                                            in->plan.trials.items[i].recipe.toolchain->label,
                                            in->results[i].result.reason));
    if (reasons.count)
        printf("\nNot tested (%s):\n",
               count_of(arena, in->plan.trials.count - in->tested, "build"));
    for (size_t i = 0; i < reasons.count; i++)
        paragraph_print(arena, reasons.items[i], 2);
}

void verdict_print_text(struct arena *arena, const struct investigation *in)
{
    paragraph_print(arena, verdict_headline(arena, in), 0);
    print_pattern(arena, in);
    print_explanations(arena, in);
    print_untested(arena, in);
}
