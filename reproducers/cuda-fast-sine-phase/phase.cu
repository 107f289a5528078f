/* The sine of a wave's phase, early in a run and many periods later. */
#include "culprit.h"

enum { PHASES = 3 };

__device__ float wave[PHASES];

__global__ void oscillate(void)
{
    wave[threadIdx.x] = sinf(wave[threadIdx.x]);
}

int main(void)
{
    float values[PHASES] = {1.0f, 1000.0f, 1000000.0f};

    CULPRIT_CUDA(cudaMemcpyToSymbol(wave, values, sizeof values));
    oscillate<<<1, PHASES>>>();
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(values, wave, sizeof values));
    culprit_check_f32("sin-1", values[0]);
    culprit_check_f32("sin-1000", values[1]);
    culprit_check_f32("sin-1000000", values[2]);
    return 0;
}
