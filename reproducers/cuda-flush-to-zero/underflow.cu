/* Arithmetic at the bottom of the range, in both precisions. */
#include "culprit.h"

#include <float.h>

struct Results {
    float halved, doubled, gap;
    double halved_double;
};

__device__ Results results;

__global__ void underflow(float least_normal, float next_normal, float least, double least_double)
{
    results.halved = least_normal * 0.5f;
    results.doubled = least * 2.0f;
    results.gap = next_normal - least_normal;
    results.halved_double = least_double * 0.5;
}

int main(void)
{
    Results got;

    underflow<<<1, 1>>>(FLT_MIN, 0x1.000002p-126f, 0x1p-149f, DBL_MIN);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, results, sizeof got));
    culprit_check_f32("subnormal-result", got.halved);
    culprit_check_f32("subnormal-operand", got.doubled);
    culprit_check_f32("difference", got.gap);
    culprit_check_f64("double-result", got.halved_double);
    return 0;
}
