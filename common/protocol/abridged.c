#include "common/protocol/abridged.h"

#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"

/* A header that has no ending is one of the C++ library's. */
static size_t count_large_headers(const char *text)
{
    static const char directive[] = "#include <";
    size_t count = 0;

    while ((text = strstr(text, directive))) {
        text += strlen(directive);
        size_t stem = strcspn(text, ".>\n");
        count += text[stem] == '>' || memmem(text, stem, "intrin", strlen("intrin"));
    }
    return count;
}

struct abridgement abridgement_of(struct arena *arena, const struct reproducer *reproducer)
{
    struct abridgement abridgement = {0};

    if (reproducer->abridgement)
        return *reproducer->abridgement;
    for (size_t i = 0; i < reproducer->files.count; i++) {
        const struct file *file = &reproducer->files.items[i];

        if (text_equal(file->path, MANIFEST_NAME)) {
            abridgement.manifest_digest = hash_of(arena, file->data, file->size);
        } else {
            abridgement.source_bytes += file->size;
            abridgement.large_headers += count_large_headers(file->data);
        }
    }
    return abridgement;
}

/* Gives a LIST a copy of the first `kept` items of another, with no room to spare. */
#define LIST_COPY(arena, to, from, kept)                                                           \
    ((to)->count = (to)->capacity = (kept),                                                        \
     (to)->items =                                                                                 \
         (kept) ? (void *)arena_copy(arena, (from)->items, (kept) * sizeof *(to)->items) : NULL)

static struct origin origin_abridge(struct arena *arena, struct origin whole)
{
    return (struct origin){.suite = arena_strdup(arena, whole.suite),
                           .path = arena_strdup(arena, whole.path),
                           .added = arena_strdup(arena, whole.added),
                           .changed = arena_strdup(arena, whole.changed),
                           .every_level = whole.every_level};
}

static struct variant variant_abridge(struct arena *arena, const struct variant *whole)
{
    struct variant variant = {.name = arena_strdup(arena, whole->name),
                              .revision = arena_strdup(arena, whole->revision),
                              .language = whole->language,
                              .arch = whole->arch,
                              .openmp = whole->openmp,
                              .compilers = strlist_clone(arena, whole->compilers)};

    LIST_COPY(arena, &variant.threads, &whole->threads, whole->threads.count);
    LIST_COPY(arena, &variant.steps, &whole->steps, whole->steps.count);
    for (size_t i = 0; i < variant.steps.count; i++) {
        struct build_step *step = &variant.steps.items[i];

        step->sources = strlist_clone(arena, step->sources);
        step->flags = (struct strlist){0};
    }
    return variant;
}

struct reproducer *reproducer_abridge(struct arena *arena, const struct reproducer *whole,
                                      reproducer_loader *load, const char *place)
{
    struct reproducer *reproducer = ARENA_NEW(arena, struct reproducer);
    struct abridgement *abridgement = ARENA_NEW(arena, struct abridgement);

    *abridgement = abridgement_of(arena, whole);
    abridgement->load = load;
    abridgement->place = arena_strdup(arena, place);
    *reproducer = (struct reproducer){.id = arena_strdup(arena, whole->id),
                                      .title = arena_strdup(arena, whole->title),
                                      .origin = origin_abridge(arena, whole->origin),
                                      .cause = whole->cause,
                                      .component = whole->component,
                                      .is_signed = whole->is_signed,
                                      .abridgement = abridgement};
    for (size_t i = 0; i < whole->citations.count && !reproducer->citations.count; i++)
        if (whole->citations.items[i].url) {
            reproducer->citations.items = ARENA_NEW(arena, struct citation);
            reproducer->citations.items[reproducer->citations.count++] =
                (struct citation){arena_strdup(arena, whole->citations.items[i].title),
                                  arena_strdup(arena, whole->citations.items[i].url)};
        }
    LIST_COPY(arena, &reproducer->variants, &whole->variants, whole->variants.count);
    for (size_t i = 0; i < whole->variants.count; i++) {
        reproducer->variants.items[i] = variant_abridge(arena, &whole->variants.items[i]);
        reproducer->variants.items[i].reproducer = reproducer;
    }
    return reproducer;
}

const struct variant *variant_load(struct arena *arena, const struct variant *variant,
                                   struct error *error)
{
    const struct reproducer *reproducer = variant->reproducer;

    if (!reproducer->abridgement)
        return variant;
    struct reproducer *whole =
        reproducer->abridgement->load(arena, reproducer->abridgement->place, error);
    if (!whole)
        return NULL;
    whole->is_signed = reproducer->is_signed;
    const struct variant *loaded = reproducer_variant(whole, variant->name);
    if (loaded && text_equal(whole->id, reproducer->id) &&
        text_equal(loaded->revision, variant->revision))
        return loaded;
    error_set(error, "the test has changed since this run began");
    return NULL;
}
