/* A set of reproducers, indexed by id: the built-in ones, and any from folders. */
#ifndef CULPRIT_PROTOCOL_CATALOGUE_H
#define CULPRIT_PROTOCOL_CATALOGUE_H

#include "common/base/map.h"
#include "common/protocol/manifest.h"
#include "common/protocol/suite.h"

enum { CATALOGUE_REPRODUCERS_MAX = 50000 };

/* Part `number` of `count`, from 1. All zeros is the whole. */
struct shard {
    int64_t number, count;
};

/* It goes by the id alone, so that machines agree whatever their compilers and catalogues. */
bool shard_has(struct shard shard, const char *id);

/* `struct catalogue catalogue = {0};` is an empty one. */
struct catalogue {
    LIST(const struct reproducer *) reproducers; /* in the order in which they were added */
    struct map by_id;
    struct suite_list suites; /* those that its imported tests come from, as far as is known */
    /* The ids that a command needs, or empty for all. Other reproducers are not loaded from their
     * folders or from a signed catalogue: a placeholder, which has only the id, stands for each. */
    struct map wanted;
    struct shard shard;   /* it needs none outside this either */
    bool abridges_suites; /* see abridged.h */
};

/* Everything under reproducers/, the harness included. */
extern const struct file_set embedded_reproducers;

/* Loads the built-in reproducers, then those in each of the `folders`. A folder is one reproducer,
 * or holds one in each of its own folders. An error names the file and the field. */
bool catalogue_load(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                    struct error *error);
/* The same, for a command that needs only the reproducers with these ids. */
bool catalogue_load_wanted(struct arena *arena, struct strlist folders, struct strlist ids,
                           struct catalogue *catalogue, struct error *error);
/* The same, into an empty catalogue that says what it needs. */
bool catalogue_fill(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                    struct error *error);

/* Returns a placeholder if the catalogue does not want that id, and NULL if it does. */
struct reproducer *catalogue_placeholder(struct arena *arena, const struct catalogue *catalogue,
                                         const char *id);

/* Returns false, and adds nothing, if the catalogue already has a reproducer with that id. */
bool catalogue_add(struct arena *arena, struct catalogue *catalogue,
                   const struct reproducer *reproducer);

/* These return NULL if there is none. */
const struct reproducer *catalogue_find(const struct catalogue *catalogue, const char *id);
const struct suite *catalogue_suite(const struct catalogue *catalogue, const char *name);

/* A copy without the reproducers whose ids are keys of the map. */
struct catalogue catalogue_without(struct arena *arena, const struct catalogue *catalogue,
                                   const struct map *ids);

/* The folder that a typed path names, without a trailing slash. For the path of a manifest.json,
 * that is the folder which holds it. */
const char *reproducer_folder_meant(struct arena *arena, const char *path);

/* Adds to `found` the folder itself if it has a manifest, or else each of its folders that has
 * one. It is an error if there is none. */
bool reproducer_folders(struct arena *arena, const char *folder, struct strlist *found,
                        struct error *error);

/* Whether a file's ending makes it a source or a header. */
bool looks_like_source(const char *name);

/* Loads the reproducer in one folder. */
struct reproducer *reproducer_read(struct arena *arena, const char *folder, struct error *error);

#endif
