/* One list of floats, summed in a loop, in a tree and with atomic additions. */
#include "culprit.h"

enum { THREADS = 128, BLOCKS = 8, TERMS = THREADS * BLOCKS };

struct Sums {
    float serial, tree, atomic;
};

__device__ Sums sums;

/* A number in [1, 2) with scrambled low bits. Integers alone make it, so no flag can change it. */
__device__ float term(unsigned index)
{
    return __uint_as_float(0x3f800000u | index * index * 2654435761u >> 9);
}

__global__ void sum_serially(int count)
{
    float sum = 0;

    for (int index = 0; index < count; index++)
        sum += term(index);
    sums.serial = sum;
}

__global__ void sum_as_tree(void)
{
    __shared__ float part[TERMS];

    for (int index = threadIdx.x; index < TERMS; index += THREADS)
        part[index] = term(index);
    for (int half = TERMS / 2; half > 0; half /= 2) {
        __syncthreads();
        for (int index = threadIdx.x; index < half; index += THREADS)
            part[index] += part[index + half];
    }
    if (threadIdx.x == 0)
        sums.tree = part[0];
}

__global__ void sum_atomically(void)
{
    atomicAdd(&sums.atomic, term(blockIdx.x * THREADS + threadIdx.x));
}

int main(void)
{
    Sums got;

    sum_serially<<<1, 1>>>(TERMS);
    CULPRIT_CUDA(cudaGetLastError());
    sum_as_tree<<<1, THREADS>>>();
    CULPRIT_CUDA(cudaGetLastError());
    sum_atomically<<<BLOCKS, THREADS>>>();
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, sums, sizeof got));
    culprit_check_f32("serial", got.serial);
    culprit_check_f32("tree", got.tree);
    culprit_check_f32("atomic", got.atomic);
    return 0;
}
