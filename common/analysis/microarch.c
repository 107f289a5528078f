#include "common/analysis/microarch.h"

const char *microarch_name(struct arena *arena, const struct cpu *cpu)
{
    return arena_printf(arena, "%s family %d model %d", cpu->vendor, cpu->family, cpu->model);
}
