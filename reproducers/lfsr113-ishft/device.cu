/* The checks of host.f90 in CUDA C, for machines that have a GPU but no CUDA Fortran compiler. */
#include "culprit.h"

enum { CHECKS = 8 };

/* ISHFT by a negative count: a signed word, with zeros shifted in. */
__device__ int32_t shift_right(int32_t word, int count)
{
    return (int32_t)((uint32_t)word >> count);
}

/* One of the four shift registers: it keeps the bits of mask, and feeds back from taps q and r. */
__device__ uint32_t advanced(uint32_t z, uint32_t mask, int q, int r, int s)
{
    return ((z & mask) << s) ^ shift_right((z << q) ^ z, r);
}

/* inputs holds -4 and the seed. */
__global__ void shifts(const int32_t *inputs, int32_t *results)
{
    const int32_t constant = -4;
    int32_t local = -4, number = 0, digest = 0, negatives = 0;
    uint32_t z1 = inputs[1], z2 = z1, z3 = z1, z4 = z1, field;

    results[0] = shift_right(-4, 1);
    results[1] = shift_right(constant, 1);
    results[2] = shift_right(local, 1);
    results[3] = shift_right(inputs[0], 1);
    asm("bfe.u32 %0, %1, 1, 31;" : "=r"(field) : "r"(inputs[0]));
    results[4] = field;

    for (int k = 0; k < 1000; k++) {
        z1 = advanced(z1, ~1u, 6, 13, 18);
        z2 = advanced(z2, ~7u, 2, 27, 2);
        z3 = advanced(z3, ~15u, 13, 21, 7);
        z4 = advanced(z4, ~127u, 3, 12, 13);
        number = shift_right(z1 ^ z2 ^ z3 ^ z4, 1);
        digest ^= number;
        negatives += number < 0;
    }
    results[5] = number;
    results[6] = digest;
    results[7] = negatives;
}

int main(void)
{
    const char *const names[CHECKS] = {"literal", "parameter", "local",        "memory",
                                       "ibits",   "last-draw", "xor-of-draws", "negative-draws"};
    int32_t inputs[] = {-4, 987654321}, results[CHECKS], *device_inputs, *device_results;

    CULPRIT_CUDA(cudaMalloc(&device_inputs, sizeof inputs));
    CULPRIT_CUDA(cudaMalloc(&device_results, sizeof results));
    CULPRIT_CUDA(cudaMemcpy(device_inputs, inputs, sizeof inputs, cudaMemcpyHostToDevice));
    shifts<<<1, 1>>>(device_inputs, device_results);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpy(results, device_results, sizeof results, cudaMemcpyDeviceToHost));
    for (int k = 0; k < CHECKS; k++)
        culprit_check_i32(names[k], results[k]);
    return 0;
}
