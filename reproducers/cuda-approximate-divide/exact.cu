/* Divisions and square roots whose exact results are whole numbers. Each thread tries one. */
#include "culprit.h"

enum { THREADS = 256, BLOCKS = 8 };

struct Results {
    int inexact_quotients, inexact_roots;
    float huge_quotient;
};

__device__ Results results;

/* The factors arrive as arguments, so that the compiler cannot cancel them. */
__global__ void divide(int cells, int one, float huge_dividend, float huge_divisor)
{
    int n = 1 + blockIdx.x * blockDim.x + threadIdx.x;

    if ((float)(cells * n) / (float)n != (float)cells)
        atomicAdd(&results.inexact_quotients, 1);
    if (sqrtf((float)(one * n * n)) != (float)n)
        atomicAdd(&results.inexact_roots, 1);
    if (n == 1)
        results.huge_quotient = huge_dividend / huge_divisor;
}

int main(void)
{
    Results got;

    divide<<<BLOCKS, THREADS>>>(7, 1, 0x1p127f, 0x1p127f);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, results, sizeof got));
    culprit_check_i32("inexact-quotients", got.inexact_quotients);
    culprit_check_i32("inexact-roots", got.inexact_roots);
    culprit_check_f32("huge-quotient", got.huge_quotient);
    return 0;
}
