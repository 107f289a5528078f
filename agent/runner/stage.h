/* One stage of a build: commands that turn input files into output files in a private folder.
 *
 * A stage is known by its inputs' contents, so it is run once however many builds lead to it, and
 * its outputs are kept in the cache for the next run. Failures are never cached. */
#ifndef CULPRIT_RUNNER_STAGE_H
#define CULPRIT_RUNNER_STAGE_H

#include "agent/runner/lab.h"
#include "agent/runner/symptoms.h"

/* A build product. Its bytes are in the lab's artifact folder, under its digest. */
struct artifact {
    const char *name; /* what it is called in a stage's or a program's folder */
    const char *digest;
};

struct artifact_list {
    LIST(struct artifact) all;
};

struct stage {
    const char *tool; /* "compiler", "assembler" or "linker" */
    const struct toolchain *toolchain;
    struct file_set sources;
    struct artifact_list inputs;
    struct strlist outside_folders; /* what is read from these is not known, so nothing is cached */
    LIST(struct strlist) commands;
    /* If set, stages that agree on this and on their inputs agree on their outputs, whatever their
     * commands. */
    const char *commands_key;
    struct strlist outputs;
};

struct stage_result {
    struct setback setback;
    struct artifact_list outputs; /* in the order asked for */
};

/* The result lasts as long as the lab. */
const struct stage_result *stage_run(struct lab *lab, struct arena *arena,
                                     const struct stage *stage);

const char *artifact_path(const struct lab *lab, struct arena *arena, struct artifact artifact);

/* Makes a private folder that holds the sources and links to the artifacts; NULL on failure. */
const char *stage_folder(const struct lab *lab, struct arena *arena, struct file_set sources,
                         struct artifact_list artifacts, struct error *error);

/* What the sandbox must let a toolchain or its program read. */
struct strlist stage_readable(const struct lab *lab, struct arena *arena,
                              const struct toolchain *toolchain, struct strlist outside_folders);

#endif
