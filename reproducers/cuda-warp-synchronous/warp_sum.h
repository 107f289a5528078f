/* Sums 64 numbers in one warp twice: in shared memory with no synchronization, and with shuffles.
 * The including file defines CELL, the type through which shared memory is reached. */
#include "culprit.h"

enum { LANES = 32 };

struct Sums {
    int unsynchronized, shuffled;
};

__device__ Sums sums;

__global__ void sum_in_warp(int first)
{
    __shared__ int storage[2 * LANES];
    CELL *part = storage;
    int lane = threadIdx.x, low = first + lane, high = low + LANES;

    part[lane] = low;
    part[lane + LANES] = high;
    __syncthreads();

    /* The fault: each step reads what another lane wrote in the step before. */
#pragma unroll
    for (int distance = LANES; distance > 0; distance /= 2)
        part[lane] += part[lane + distance];

    int sum = low + high;
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);

    if (lane == 0)
        sums = Sums{part[0], sum};
}

int main(void)
{
    Sums got;

    sum_in_warp<<<1, LANES>>>(1);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, sums, sizeof got));
    culprit_check_i32("unsynchronized", got.unsynchronized);
    culprit_check_i32("shuffled", got.shuffled);
    return 0;
}
