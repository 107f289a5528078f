#include "tests/fuzz/support/reproducer.h"

#include <string.h>

#include "common/base/text.h"

void require_harmless(struct arena *arena, struct strlist flags)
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
    for (size_t i = 0; i < variant->data.count; i++)
        REQUIRE(file_set_find(variant->sources, variant->data.items[i].path));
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

void require_safe(struct arena *arena, const struct reproducer *reproducer)
{
    REQUIRE(text_is_slug(reproducer->id));
    for (size_t i = 0; i < reproducer->variants.count; i++)
        require_safe_to_build(arena, &reproducer->variants.items[i]);
    for (size_t i = 0; i < reproducer->remedies.count; i++)
        require_harmless(arena, reproducer->remedies.items[i].flags);
}

void manifest_into_text(struct arena *arena, json_t *files)
{
    json_t *manifest = json_object_get(files, MANIFEST_NAME);

    if (json_is_object(manifest))
        json_set_text(files, MANIFEST_NAME, json_to_text(arena, manifest, JSON_INDENT(1)));
}
