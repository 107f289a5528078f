#include "agent/client/scrub.h"

#include <string.h>

struct scrubber {
    struct arena *arena; /* for what the report keeps */
    const struct secrets *secrets;
};

/* A mark can be longer than what it replaces, so the text may need cutting, between characters. */
static const char *keep(const struct scrubber *s, const char *original, const char *text,
                        size_t max)
{
    size_t length = strnlen(text, max);

    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    if (!text[length] && strcmp(text, original) == 0)
        return original;
    return arena_copy(s->arena, text, length);
}

static void scrub_text(const struct scrubber *s, const char **text, size_t max)
{
    struct arena scratch = {0};

    if (!*text)
        return;
    const char *placeless = secrets_hide_places(&scratch, s->secrets, *text);
    *text = keep(s, *text, secrets_hide_names(&scratch, s->secrets, placeless), max);
    arena_free(&scratch);
}

static void scrub_flags(const struct scrubber *s, struct strlist *flags)
{
    struct arena scratch = {0};
    struct strlist scrubbed = {0};

    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i], *previous = i ? flags->items[i - 1] : NULL;
        const char *placeless = secrets_hide_flag_path(&scratch, s->secrets, previous, flag);

        strlist_add(
            &scratch, &scrubbed,
            keep(s, flag, secrets_hide_names(&scratch, s->secrets, placeless), FLAG_BYTES_MAX));
    }
    if (!strlist_equal(scrubbed, *flags))
        *flags = strlist_concat(s->arena, scrubbed, (struct strlist){0});
    arena_free(&scratch);
}

const char *scrubbed_text(struct arena *arena, const char *text)
{
    return secrets_hide_names(arena, secrets_here(),
                              secrets_hide_places(arena, secrets_here(), text));
}

struct strlist scrubbed_flags(struct arena *arena, struct strlist flags)
{
    scrub_flags(&(struct scrubber){.arena = arena, .secrets = secrets_here()}, &flags);
    return flags;
}

/* Gives a LIST items of its own. */
#define UNSHARE(arena, list)                                                                       \
    ((list)->capacity = (list)->count,                                                             \
     (list)->items = copy_items(arena, (list)->items, (list)->count, sizeof *(list)->items))

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count ? memcpy(arena_alloc(arena, count, size), items, count * size) : NULL;
}

static void scrub_toolchain(const struct scrubber *s, struct toolchain_info *toolchain)
{
    struct tool *tools[] = {&toolchain->compiler,       &toolchain->assembler,
                            &toolchain->linker,         &toolchain->host_compiler,
                            &toolchain->libc,           &toolchain->openmp_runtime,
                            &toolchain->fortran_runtime};

    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        scrub_text(s, &tools[i]->version, DESCRIPTION_BYTES_MAX);
        scrub_text(s, &tools[i]->build, DESCRIPTION_BYTES_MAX);
    }
    scrub_text(s, &toolchain->target, DESCRIPTION_BYTES_MAX);
}

static void scrub_result(const struct scrubber *s, struct result *result)
{
    scrub_flags(s, &result->flags);
    scrub_text(s, &result->reason, REASON_BYTES_MAX);
    scrub_text(s, &result->log, LOG_BYTES_MAX);
}

static void scrub_diagnosis(const struct scrubber *s, struct diagnosis *diagnosis)
{
    scrub_text(s, &diagnosis->summary, SUMMARY_BYTES_MAX);
    scrub_text(s, &diagnosis->assembly_diff, ASSEMBLY_DIFF_BYTES_MAX);
    scrub_flags(s, &diagnosis->minimal_flags);
    UNSHARE(s->arena, &diagnosis->workarounds);
    for (size_t i = 0; i < diagnosis->workarounds.count; i++)
        scrub_flags(s, &diagnosis->workarounds.items[i]);
    UNSHARE(s->arena, &diagnosis->experiments);
    for (size_t i = 0; i < diagnosis->experiments.count; i++) {
        scrub_text(s, &diagnosis->experiments.items[i].text, EXPERIMENT_TEXT_BYTES_MAX);
        scrub_flags(s, &diagnosis->experiments.items[i].flags);
    }
}

void report_scrub_of(struct arena *arena, const struct secrets *secrets, struct report *report)
{
    const struct scrubber s = {arena, secrets};

    /* The label is public by choice, and the CPU's and GPUs' names come from their makers. */
    scrub_text(&s, &report->machine.os, DESCRIPTION_BYTES_MAX);
    scrub_text(&s, &report->machine.kernel, DESCRIPTION_BYTES_MAX);
    UNSHARE(arena, &report->toolchains);
    for (size_t i = 0; i < report->toolchains.count; i++)
        scrub_toolchain(&s, &report->toolchains.items[i]);
    UNSHARE(arena, &report->results);
    for (size_t i = 0; i < report->results.count; i++)
        scrub_result(&s, &report->results.items[i]);
    UNSHARE(arena, &report->diagnoses);
    for (size_t i = 0; i < report->diagnoses.count; i++)
        scrub_diagnosis(&s, &report->diagnoses.items[i]);
}

void report_scrub(struct arena *arena, struct report *report)
{
    report_scrub_of(arena, secrets_here(), report);
}
