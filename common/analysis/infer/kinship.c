#include "common/analysis/infer/kinship.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* The share of all values that a fault affects. */
static const double UNRELATED = 0.15;
/* In major releases: how long a bug lasts, and what a step in each later number counts for. */
static const double LIFETIME = 2, MINOR_STEP = 0.25;

static bool is_level(const struct factor *factor)
{
    return text_equal(factor->name, "opt_level");
}

/* A level that is not listed goes with the highest. */
static int level_rank(const char *level)
{
    static const char *const levels[] = {"default", "-O0", "-Og", "-O1", "-O",
                                         "-Oz",     "-Os", "-O2", "-O3"};
    int rank = text_index(level, levels, COUNT_OF(levels));

    return rank < 0 ? (int)COUNT_OF(levels) : rank;
}

int kinship_compare(const struct factor *factor, const char *a, const char *b)
{
    int order = factor->ordered    ? version_compare(a, b)
                : is_level(factor) ? level_rank(a) - level_rank(b)
                                   : 0;

    return order ? order : strcmp(a, b);
}

/* By the first number that differs. */
static double releases_apart(const char *a, const char *b)
{
    double step = 1;

    for (char *a_end, *b_end;; a = a_end + 1, b = b_end + 1) {
        double apart = fabs((double)strtol(a, &a_end, 10) - (double)strtol(b, &b_end, 10));

        if (apart > 0 || *a_end != '.' || *b_end != '.')
            return step * fmax(apart, 1);
        step *= MINOR_STEP;
    }
}

struct kinship kinship_between(const struct factor *factor, const char *from, const char *to)
{
    static const struct kinship higher_level = {{0.1, 0.85}}, lower_level = {{0.03, 0.5}};

    if (is_level(factor))
        return kinship_compare(factor, from, to) < 0 ? higher_level : lower_level;
    double kept = factor->ordered ? exp(-releases_apart(from, to) / LIFETIME) : 0;
    return (struct kinship){{UNRELATED * (1 - kept), UNRELATED * (1 - kept) + kept}};
}
