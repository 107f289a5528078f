/* A compiler family is a table row: how to identify it, its flag dialect, and its matrix. */
#ifndef CULPRIT_TOOLCHAIN_FAMILY_H
#define CULPRIT_TOOLCHAIN_FAMILY_H

#include "common/base/strlist.h"

/* The members that hold flags hold them separated by spaces. */
struct family {
    const char *name;
    /* Whether the driver passes assembly to an assembler of its own choosing, so that compiling
     * and assembling can be two stages. */
    bool separate_assembler;
    const char *openmp_flags;
    const char *openmp_cure;     /* what to do when OpenMP programs do not build */
    const char *pic_flags;       /* for an object of a shared library */
    const char *gpu_target_flag; /* followed by a compute capability's digits: "-arch=sm_" */
};

#endif
