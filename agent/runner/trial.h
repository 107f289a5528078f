/* One variant, built and run under one configuration: the unit of all the agent's work. */
#ifndef CULPRIT_RUNNER_TRIAL_H
#define CULPRIT_RUNNER_TRIAL_H

#include "agent/runner/execute.h"

struct trial {
    struct recipe recipe; /* trial_run() picks its `gpu_target` */
    int threads;          /* 0 without OpenMP */
    int gpu;              /* an index into the machine's GPUs, or NO_GPU */
    bool keep_output;
    int runs_min;
    bool count_emitted; /* whether to answer the manifest's `emitted` questions */
};

struct trial_result {
    struct result result; /* all but `seq` and `toolchain` */
    const struct toolchain_info *toolchain;
    struct built program;
    const struct runs *runs; /* NULL if nothing was run */
    const struct run *worst;
};

/* Safe from any number of threads. The result points into the arena, the lab and the trial. */
struct trial_result trial_run(struct lab *lab, struct arena *arena, const struct trial *trial);

/* The recipe with the target of the trial's GPU filled in. */
struct recipe trial_recipe(const struct lab *lab, struct arena *arena, const struct trial *trial);

#endif
