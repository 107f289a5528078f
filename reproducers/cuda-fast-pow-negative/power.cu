/* Whole powers of a negative number, through powf. */
#include "culprit.h"

struct Powers {
    float square, cube;
};

__device__ Powers powers;

/* The exponents arrive as arguments: a literal one may be turned into multiplications. */
__global__ void raise_to(float base, float two, float three)
{
    powers.square = powf(base, two);
    powers.cube = powf(base, three);
}

int main(void)
{
    Powers got;

    raise_to<<<1, 1>>>(-3.0f, 2.0f, 3.0f);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, powers, sizeof got));
    culprit_check_f32("square", got.square);
    culprit_check_f32("cube", got.cube);
    return 0;
}
