#include "agent/privacy/scrub.h"

#include <string.h>

#include "agent/privacy/placeholder.h"
#include "agent/privacy/public_flags.h"
#include "agent/privacy/public_log.h"
#include "agent/privacy/public_text.h"
#include "agent/privacy/vocabulary.h"
#include "common/base/text.h"

enum { YEAR_DIGITS = 4, DIGEST_DIGITS_MIN = 16 };

typedef const char *text_rule(struct arena *arena, const char *text);

struct scrub_rules {
    text_rule *prose, *reason, *log, *assembly;
    struct strlist (*flags)(struct arena *arena, struct strlist flags, const char *cpu);
};

/* A mark can be longer than what it replaces, so a text may need cutting. It is cut after a line if
 * it has several, or else between words, so that scrubbing it again finds no half of anything. */
static size_t length_that_fits(const char *text, size_t max)
{
    if (strlen(text) <= max)
        return strlen(text);
    const char *line_end = memrchr(text, '\n', max), *word_end = memrchr(text, ' ', max);
    return line_end ? (size_t)(line_end - text) + 1 : word_end ? (size_t)(word_end - text) : 0;
}

static void scrub_text(struct arena *arena, text_rule *rule, const char **text, size_t max)
{
    struct arena scratch = {0};

    if (!*text)
        return;
    const char *scrubbed = rule(&scratch, *text);
    size_t length = length_that_fits(scrubbed, max);
    if (!length && *scrubbed)
        *text = PRIVATE_MARK;
    else if (scrubbed[length] || !text_equal(scrubbed, *text))
        *text = arena_copy(arena, scrubbed, length);
    arena_free(&scratch);
}

/* Returns whether any of the flags is private. */
static bool scrub_flags(struct arena *arena, const struct scrub_rules *rules, struct strlist *flags,
                        const char *cpu)
{
    struct arena scratch = {0};
    struct strlist scrubbed = rules->flags(&scratch, *flags, cpu);
    bool has_marks = strchr(strlist_join(&scratch, scrubbed, ""), '<') != NULL;

    if (!strlist_equal(scrubbed, *flags))
        *flags = strlist_clone(arena, scrubbed);
    arena_free(&scratch);
    return has_marks;
}

static const char *public_prose(struct arena *arena, const char *text)
{
    return public_text(arena, text, NULL);
}

static struct strlist light_flags(struct arena *arena, struct strlist flags, const char *cpu)
{
    struct strlist redacted = {0};

    (void)cpu;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];

        scrub_text(arena, redacted_text, &flag, FLAG_BYTES_MAX);
        strlist_add(arena, &redacted, flag);
    }
    return redacted;
}

static const struct scrub_rules strict_rules = {public_prose, public_reason, public_log,
                                                public_assembly, public_flags};
static const struct scrub_rules light_rules = {redacted_text, redacted_text, redacted_text,
                                               redacted_text, light_flags};

/* Gives a LIST items of its own. */
#define UNSHARE(arena, list)                                                                       \
    ((list)->capacity = (list)->count,                                                             \
     (list)->items = copy_items(arena, (list)->items, (list)->count, sizeof *(list)->items))

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count ? memcpy(arena_alloc(arena, count, size), items, count * size) : NULL;
}

static void scrub_tool(struct arena *arena, struct tool *tool, bool is_library)
{
    const char *version = tool->version, *build = tool->build;

    /* Only Intel's classic compilers have versions that look like addresses, as 19.0.1.144 does. */
    if (version &&
        (version[strspn(version, "0123456789.")] || strcspn(version, ".") > YEAR_DIGITS ||
         (starts_with_ipv4(version) && !text_equal(tool->family, "intel-classic"))))
        tool->version = NULL;
    /* A library's build is a digest that the agent took from its file. */
    bool is_digest = is_library && build && strlen(build) >= DIGEST_DIGITS_MIN &&
                     !build[strspn(build, "0123456789abcdef")];
    if (!is_digest)
        scrub_text(arena, public_build, &tool->build, DESCRIPTION_BYTES_MAX);
}

static void scrub_toolchain(struct arena *arena, struct toolchain_info *toolchain)
{
    scrub_tool(arena, &toolchain->compiler, false);
    scrub_tool(arena, &toolchain->assembler, false);
    scrub_tool(arena, &toolchain->linker, false);
    scrub_tool(arena, &toolchain->host_compiler, false);
    scrub_tool(arena, &toolchain->libc, true);
    scrub_tool(arena, &toolchain->libm, true);
    scrub_tool(arena, &toolchain->cxx_runtime, true);
    scrub_tool(arena, &toolchain->openmp_runtime, true);
    scrub_tool(arena, &toolchain->fortran_runtime, true);
    scrub_text(arena, public_release, &toolchain->target, DESCRIPTION_BYTES_MAX);
}

/* Some compilers cannot be asked what a flag means, and then `march` is the flag's own value. */
static bool is_known_cpu(const char *march)
{
    struct arena scratch = {0};
    const char *flag = arena_printf(&scratch, "-march=%s", march);
    bool is_known = text_equal(public_flags(&scratch, STRLIST(flag), NULL).items[0], flag);

    arena_free(&scratch);
    return is_known;
}

static void scrub_result(struct arena *arena, const struct scrub_rules *rules,
                         struct result *result)
{
    if (result->march && !outcome_is_evidence(result->outcome) && !is_known_cpu(result->march))
        result->march = NULL;
    scrub_flags(arena, rules, &result->flags, result->march);
    scrub_text(arena, rules->reason, &result->reason, REASON_BYTES_MAX);
    scrub_text(arena, rules->log, &result->log, LOG_BYTES_MAX);
    UNSHARE(arena, &result->emitted_lines.all);
    for (size_t i = 0; i < result->emitted_lines.all.count; i++) {
        struct emitted_line *line = &result->emitted_lines.all.items[i];

        scrub_text(arena, rules->prose, &line->file, EMITTED_WORD_BYTES_MAX);
        scrub_flags(arena, rules, &line->stopped_without, NULL);
    }
}

static void scrub_sentences(struct arena *arena, text_rule *rule, struct strlist *sentences)
{
    *sentences = strlist_concat(arena, *sentences, (struct strlist){0});
    for (size_t i = 0; i < sentences->count; i++)
        scrub_text(arena, rule, &sentences->items[i], SUMMARY_BYTES_MAX);
}

static void scrub_diagnosis(struct arena *arena, const struct scrub_rules *rules,
                            struct diagnosis *diagnosis)
{
    bool has_private_flags = scrub_flags(arena, rules, &diagnosis->minimal_flags, NULL);

    UNSHARE(arena, &diagnosis->workarounds);
    for (size_t i = 0; i < diagnosis->workarounds.count; i++)
        has_private_flags |= scrub_flags(arena, rules, &diagnosis->workarounds.items[i], NULL);
    UNSHARE(arena, &diagnosis->experiments);
    for (size_t i = 0; i < diagnosis->experiments.count; i++) {
        struct experiment *experiment = &diagnosis->experiments.items[i];

        scrub_text(arena, rules->prose, &experiment->text, EXPERIMENT_TEXT_BYTES_MAX);
        has_private_flags |= scrub_flags(arena, rules, &experiment->flags, NULL);
    }
    scrub_text(arena, rules->prose, &diagnosis->summary, SUMMARY_BYTES_MAX);
    scrub_text(arena, rules->prose, &diagnosis->fix, SUMMARY_BYTES_MAX);
    scrub_text(arena, rules->prose, &diagnosis->next_step, SUMMARY_BYTES_MAX);
    scrub_sentences(arena, rules->prose, &diagnosis->evidence_for);
    scrub_sentences(arena, rules->prose, &diagnosis->evidence_against);
    UNSHARE(arena, &diagnosis->locations);
    for (size_t i = 0; i < diagnosis->locations.count; i++) {
        struct source_location *at = &diagnosis->locations.items[i];

        scrub_text(arena, rules->prose, &at->file, EXPERIMENT_TEXT_BYTES_MAX);
        scrub_text(arena, rules->prose, &at->function, EXPERIMENT_TEXT_BYTES_MAX);
        scrub_text(arena, rules->prose, &at->pass, EXPERIMENT_TEXT_BYTES_MAX);
        scrub_text(arena, rules->prose, &at->evidence, SUMMARY_BYTES_MAX);
        /* Source text is never published. */
        if (rules == &strict_rules)
            at->excerpt = at->cure = at->cure_code = NULL;
        scrub_text(arena, rules->prose, &at->excerpt, EXCERPT_BYTES_MAX);
        scrub_text(arena, rules->prose, &at->cure, SUMMARY_BYTES_MAX);
        scrub_text(arena, rules->prose, &at->cure_code, EXCERPT_BYTES_MAX);
    }
    scrub_text(arena, rules->prose, &diagnosis->location_note, SUMMARY_BYTES_MAX);
    /* A private macro or header can end up in the code, even as numbers. */
    if (has_private_flags && rules == &strict_rules)
        diagnosis->assembly_diff = NULL;
    scrub_text(arena, rules->assembly, &diagnosis->assembly_diff, ASSEMBLY_DIFF_BYTES_MAX);
}

static void scrub_report(struct arena *arena, const struct scrub_rules *rules,
                         struct report *report)
{
    /* The label is public by choice, and the CPU's and GPUs' names come from their makers. */
    scrub_text(arena, public_prose, &report->machine.os, DESCRIPTION_BYTES_MAX);
    scrub_text(arena, public_release, &report->machine.kernel, DESCRIPTION_BYTES_MAX);
    UNSHARE(arena, &report->toolchains);
    for (size_t i = 0; i < report->toolchains.count; i++)
        scrub_toolchain(arena, &report->toolchains.items[i]);
    UNSHARE(arena, &report->results);
    for (size_t i = 0; i < report->results.count; i++)
        scrub_result(arena, rules, &report->results.items[i]);
    UNSHARE(arena, &report->diagnoses);
    for (size_t i = 0; i < report->diagnoses.count; i++)
        scrub_diagnosis(arena, rules, &report->diagnoses.items[i]);
}

void report_scrub(struct arena *arena, struct report *report)
{
    scrub_report(arena, &strict_rules, report);
}

void report_redact(struct arena *arena, struct report *report)
{
    scrub_report(arena, &light_rules, report);
}

void scrub_declare_public(const struct reproducer *reproducer)
{
    if ((reproducer->is_signed || reproducer->is_proposed) && !reproducer->abridgement)
        vocabulary_add(reproducer->id, reproducer->files);
}

struct strlist redacted_flags(struct arena *arena, struct strlist flags)
{
    return light_flags(arena, flags, NULL);
}
