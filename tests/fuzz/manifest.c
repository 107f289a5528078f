/* A reproducer's folder, and the flag policy that guards it. The input is a manifest, then the name
 * and text of each other file, with NULs between them.
 *
 * No accepted flag or name may hold a path or run a program. The revision must survive storing,
 * CRLF and a byte order mark. */
#include <string.h>

#include "common/base/text.h"
#include "common/protocol/flag_policy.h"
#include "tests/fuzz/support/fuzz.h"

static struct reproducer *load(struct arena *arena, const char *manifest, struct strlist pieces,
                               struct error *error)
{
    LIST(struct file) files = {0};

    *LIST_PUSH(arena, &files) = (struct file){MANIFEST_NAME, manifest, strlen(manifest)};
    for (size_t i = 1; i + 1 < pieces.count; i += 2)
        *LIST_PUSH(arena, &files) =
            (struct file){pieces.items[i], pieces.items[i + 1], strlen(pieces.items[i + 1])};
    return reproducer_load(arena, (struct file_set){files.items, files.count}, error);
}

/* Stated apart from the policy's own tables: no path, response file or shell, and none of the flags
 * that run a program, not even through nvcc's lists with commas. */
static void require_harmless(struct arena *arena, struct strlist flags)
{
    static const char *const harmful[] = {"-B",       "-wrapper", "-fplugin", "-specs",
                                          "-Xclang",  "--config", "-ccbin",   "-MF",
                                          "-Xlinker", "-plugin",  "-fdump",   "-include"};

    for (size_t i = 0; i < flags.count; i++) {
        struct strlist parts = strlist_split(arena, flags.items[i], ",");

        REQUIRE(!strpbrk(flags.items[i], "/@$`;|&<>()*?~!#\\\"' \t\n"));
        for (size_t p = 0; p < parts.count; p++)
            for (size_t h = 0; h < COUNT_OF(harmful); h++)
                REQUIRE(!text_starts(parts.items[p], harmful[h]));
    }
}

static void require_safe_to_build(struct arena *arena, const struct variant *variant)
{
    REQUIRE(variant->timeout_s > 0 && variant->timeout_s <= TIMEOUT_S_MAX);
    REQUIRE(variant->language < LANGUAGE_COUNT && !variant->outside_folders.count);
    REQUIRE(variant->steps.count && variant->checks.count);
    REQUIRE(variant->steps.items[variant->steps.count - 1].kind == STEP_PROGRAM);
    REQUIRE(text_equal(variant->checks.items[variant->checks.count - 1].name, EXIT_CHECK_NAME));
    for (size_t i = 0; i < variant->checks.count; i++)
        REQUIRE(variant_check(variant, variant->checks.items[i].name) == &variant->checks.items[i]);
    for (size_t i = 0; i < variant->sources.count; i++) {
        const char *name = variant->sources.items[i].path;

        REQUIRE(!strchr(name, '/') && !strchr(".-@", name[0]));
    }
    for (size_t i = 0; i < variant->steps.count; i++) {
        const struct build_step *step = &variant->steps.items[i];

        require_harmless(arena, step->flags);
        for (size_t s = 0; s < step->sources.count; s++)
            REQUIRE(file_set_find(variant->sources, step->sources.items[s]));
    }
    for (size_t i = 0; i < variant->flag_sets.count; i++)
        require_harmless(arena, variant->flag_sets.items[i].flags);
    require_harmless(arena, variant->required_flags);
    require_harmless(arena, variant->libraries);
}

static void require_same_revisions(const struct reproducer *a, const struct reproducer *b)
{
    REQUIRE(b && a->variants.count == b->variants.count);
    for (size_t i = 0; i < a->variants.count; i++)
        REQUIRE(text_equal(a->variants.items[i].revision, b->variants.items[i].revision));
}

void fuzz_one(struct arena *arena, struct file input)
{
    struct strlist pieces = fuzz_pieces(arena, input);
    struct error error;

    /* No manifest starts so. A bare list of flags reaches the policy at a far higher rate. */
    if (input.data[0] == '-') {
        struct strlist flags = strlist_split(arena, input.data, " ");

        if (flags_allowed(flags, &error))
            require_harmless(arena, flags);
        else
            require_clear_error(&error);
        return;
    }
    const struct reproducer *reproducer = load(arena, input.data, pieces, &error);
    if (!reproducer) {
        require_clear_error(&error);
        return;
    }
    REQUIRE(text_is_slug(reproducer->id));
    for (size_t i = 0; i < reproducer->variants.count; i++)
        require_safe_to_build(arena, &reproducer->variants.items[i]);
    for (size_t i = 0; i < reproducer->remedies.count; i++)
        require_harmless(arena, reproducer->remedies.items[i].flags);

    /* The server keeps these files, and loads them again at each start. */
    require_same_revisions(reproducer, reproducer_load(arena, reproducer->files, &error));
    const char *saved = as_saved_on_windows(arena, input.data);
    if (saved)
        require_same_revisions(reproducer, load(arena, saved, pieces, &error));
}
