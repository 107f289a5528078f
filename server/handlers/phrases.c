#include "server/handlers/phrases.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "server/store/sql.h"

enum { KEY_WORDS = DIMENSION_COUNT + 2, SLOT_BITS = 17, SLOTS = 1 << SLOT_BITS };

/* A word for each bit of `of`. Members go by address, which unlike the id is new when a revision is
 * read again after a change of the catalogue. */
struct phrase_key {
    const struct phrase *phrase;
    uint64_t words[KEY_WORDS];
};

struct entry {
    struct phrase_key key;
    size_t size;
    char text[];
};

struct phrasebook {
    pthread_mutex_t lock;
    struct arena arena;
    struct entry **slots; /* NULL while it is empty */
    size_t count, bytes;
};

struct phrasebook *phrasebook_new(void)
{
    struct phrasebook *book = must_realloc(NULL, sizeof *book);

    *book = (struct phrasebook){0};
    pthread_mutex_init(&book->lock, NULL);
    return book;
}

void phrasebook_free(struct phrasebook *book)
{
    pthread_mutex_destroy(&book->lock);
    arena_free(&book->arena);
    free(book);
}

void phrasebook_take(struct phrasebook *book)
{
    if (book)
        pthread_mutex_lock(&book->lock);
}

void phrasebook_return(struct phrasebook *book)
{
    if (book)
        pthread_mutex_unlock(&book->lock);
}

static void make_room(struct phrasebook *book)
{
    if (book->slots && book->count < SLOTS / 2 && book->bytes < PHRASEBOOK_BYTES_MAX)
        return;
    arena_free(&book->arena);
    book->slots = ARENA_ARRAY(&book->arena, struct entry *, SLOTS);
    book->count = book->bytes = 0;
}

/* memcmp() reads wider words than were just written, which stalls. */
static bool keys_equal(const struct phrase_key *a, const struct phrase_key *b)
{
    for (size_t i = 0; i < KEY_WORDS; i++)
        if (a->words[i] != b->words[i])
            return false;
    return a->phrase == b->phrase;
}

static struct entry **find_slot(const struct phrasebook *book, const struct phrase_key *key)
{
    uint64_t hash = (uintptr_t)key->phrase;

    for (unsigned left = key->phrase->of; left; left &= left - 1)
        hash = (hash + key->words[__builtin_ctz(left)]) * 0x9e3779b97f4a7c15;
    for (hash >>= 64 - SLOT_BITS;; hash++) {
        struct entry **slot = &book->slots[hash % SLOTS];

        if (!*slot || keys_equal(&(*slot)->key, key))
            return slot;
    }
}

static struct phrase_key key_of(const struct phrase *phrase, const struct result_record *record)
{
    const uint64_t others[KEY_WORDS - FACTOR_DIMENSIONS] = {record->reading, record->result.permits,
                                                            record->received};
    struct phrase_key key = {phrase};

    for (unsigned left = phrase->of; left; left &= left - 1) {
        int i = __builtin_ctz(left);

        key.words[i] =
            i < FACTOR_DIMENSIONS ? (uintptr_t)record->members[i] : others[i - FACTOR_DIMENSIONS];
    }
    return key;
}

static void say(const struct phrase *phrase, const struct view *view, struct result_record *record,
                struct buffer *out)
{
    if (phrase->of & OF_READING)
        record_complete(view, record);
    buffer_add_text(out, phrase->before);
    phrase->print(&(struct saying){view, view->arena, record, phrase->of, out});
}

static void quote(const struct phrase *phrase, struct phrasebook *book, const struct view *view,
                  struct result_record *record, struct buffer *out)
{
    struct phrase_key key = key_of(phrase, record);
    size_t start = out->size;

    make_room(book);
    struct entry **slot = find_slot(book, &key);
    if (*slot) {
        buffer_add(out, (*slot)->text, (*slot)->size);
        return;
    }
    say(phrase, view, record, out);
    /* This export will break off, and the next must not inherit what could not be read. */
    if (database_failed(view->db))
        return;
    size_t size = out->size - start;
    *slot = arena_alloc(&book->arena, 1, sizeof **slot + size);
    **slot = (struct entry){key, size};
    memcpy((*slot)->text, out->data + start, size);
    book->count++;
    book->bytes += sizeof **slot + size;
}

void phrases_print(const struct phrase *phrases, struct phrasebook *book, const struct view *view,
                   struct result_record *record, struct buffer *out)
{
    for (; phrases->print; phrases++)
        if (book && !(phrases->of & OF_RESULT))
            quote(phrases, book, view, record, out);
        else
            say(phrases, view, record, out);
    buffer_add_text(out, phrases->before);
}
