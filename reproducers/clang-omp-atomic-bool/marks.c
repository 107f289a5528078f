/* Threads mark the nodes that a mesh's edges touch, with an atomic update of a bool. */
#include "culprit.h"

#include <stdbool.h>

enum { NODES = 8, EDGES = 16 };

bool touched[NODES];

int main(void)
{
    int count = 0;

#pragma omp parallel for
    for (int edge = 0; edge < EDGES; edge++) {
#pragma omp atomic
        touched[edge % NODES] += 1;
    }
    for (int node = 0; node < NODES; node++)
        count += touched[node];
    culprit_check_i32("nodes-touched", count);
    return 0;
}
