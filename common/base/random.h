/* Seeded random numbers, the same on every machine. hash.h has those that must not be guessed. */
#ifndef CULPRIT_BASE_RANDOM_H
#define CULPRIT_BASE_RANDOM_H

#include <stdint.h>

/* The next number of the sequence that `state` seeds (SplitMix64). */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* At least 0, and below 1. */
static inline double random_share(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

#endif
