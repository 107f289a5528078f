/* The order in which Fortran files can be compiled. */
#ifndef CULPRIT_TRY_MODULES_H
#define CULPRIT_TRY_MODULES_H

#include "common/base/file.h"

/* The same files, with each after those whose modules it uses, and otherwise in the given order. */
struct file_set modules_first(struct arena *arena, struct file_set files);

#endif
