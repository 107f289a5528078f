/* Prints how many runs it takes to reach a planted cause from a first report, when agents do the
 * runs that they are asked for and when they do runs at random. The argument is the first seed. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "tests/unit/common/support/campaign.h"

enum { SIZES = 3, FLEETS_A_SIZE = 20, FLEETS = SIZES * FLEETS_A_SIZE };

static int compare_sizes(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return (a > b) - (a < b);
}

static double median(size_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_sizes);
    size_t middle_two = values[(count - 1) / 2] + values[count / 2];
    return (double)middle_two / 2;
}

static double print_order(uint64_t first_seed, double noise, bool directed)
{
    size_t runs[FLEETS], visits[FLEETS], by_size[SIZES][FLEETS_A_SIZE], reached = 0;

    for (uint64_t i = 0; i < FLEETS; i++) {
        struct campaign campaign = campaign_run(first_seed + i, 1 + i % SIZES, noise, directed);

        runs[i] = campaign.reached ? campaign.runs : CAMPAIGN_RUNS_MAX;
        by_size[i % SIZES][i / SIZES] = runs[i];
        visits[i] = campaign.visits;
        reached += campaign.reached;
    }
    printf("    %-8s median %5.1f runs (", directed ? "directed" : "random", median(runs, FLEETS));
    for (size_t size = 0; size < SIZES; size++)
        printf("%s%zu: %.1f", size ? ", " : "by factors, ", size + 1,
               median(by_size[size], FLEETS_A_SIZE));
    printf(") and %.1f visits; reached in %zu of %d fleets\n", median(visits, FLEETS), reached,
           FLEETS);
    fflush(stdout);
    return median(runs, FLEETS);
}

int main(int argc, char **argv)
{
    static const double noises[] = {0, 0.02};
    int64_t seed = 0;

    if (argc != 2 || !text_to_number(argv[1], 0, INT32_MAX, &seed)) {
        fputs("usage: bench-directed FIRST_SEED\n", stderr);
        return 2;
    }
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        printf("Runs to reach a planted cause of 1 to 3 factors, with %.0f%% noise (one that is "
               "not reached counts as %d):\n",
               100 * noises[i], CAMPAIGN_RUNS_MAX);
        double directed = print_order(seed, noises[i], true);
        printf("    directed / random = %.2f\n", directed / print_order(seed, noises[i], false));
    }
    return 0;
}
