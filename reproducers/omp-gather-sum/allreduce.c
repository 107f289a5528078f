/* An all-reduce: every thread publishes its share, and then adds up everyone's.
 *
 * The program has no race. What matters is its shape: the share lies 8 bytes into a record that is
 * reached through a table of pointers, so a vectorizer gathers from "8 + each pointer". */
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "culprit.h"

enum { TOTAL = 1000000 };

struct member {
    struct team *team;
    int64_t share;
    int64_t sum;
};

struct team {
    struct member **members;
    int size;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        culprit_skip("out of memory");
    return memory;
}

__attribute__((noinline)) int64_t add_shares(const struct team *team)
{
    int64_t sum = 0;

    for (int k = 0; k < team->size; k++)
        sum += team->members[k]->share;
    return sum;
}

int main(void)
{
    struct team team;
    int disagreements = 0;

#pragma omp parallel
    {
        int64_t rank = omp_get_thread_num();
        struct member *self = allocate(1, sizeof *self);

#pragma omp single
        {
            team.size = omp_get_num_threads();
            team.members = allocate(team.size, sizeof *team.members);
        }
        self->team = &team;
        /* The shares telescope to TOTAL, however many threads the runtime grants. */
        self->share = TOTAL * (rank + 1) / team.size - TOTAL * rank / team.size;
        team.members[rank] = self;
#pragma omp barrier
        self->sum = add_shares(self->team);
    }

    /* Threads that race would see different garbage. Wrong code gives them all the same. */
    for (volatile int k = 1; k < team.size; k++)
        disagreements += team.members[k]->sum != team.members[0]->sum;
    culprit_check_i64("sum", team.members[0]->sum);
    culprit_check_i32("disagreements", disagreements);

    for (int k = 0; k < team.size; k++)
        free(team.members[k]);
    free(team.members);
    return 0;
}
