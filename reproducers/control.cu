// The control for CUDA: a kernel must run on the card, and its store must come back.
#include "culprit.h"

__global__ void store_one(int *out)
{
    *out = 1;
}

int main()
{
    int one = 0, threads = 0, *on_card;

    CULPRIT_CUDA(cudaMalloc(&on_card, sizeof one));
    store_one<<<1, 1>>>(on_card);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaMemcpy(&one, on_card, sizeof one, cudaMemcpyDeviceToHost));
#ifdef _OPENMP
#pragma omp parallel reduction(+ : threads)
#endif
    threads += one;
    culprit_check_i32("threads", threads);
    return 0;
}
