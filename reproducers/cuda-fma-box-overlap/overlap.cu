/* The area that two boxes with a common corner cover together, as overlap tests compute it. */
#include "culprit.h"

struct Box {
    float width, height;
};

struct Areas {
    float plain, rounded;
};

__device__ Areas areas;

__global__ void cover(Box a, Box b)
{
    Box both = {fminf(a.width, b.width), fminf(a.height, b.height)};

    areas.plain = a.width * a.height + b.width * b.height - both.width * both.height;
    /* nvcc never fuses these intrinsics, whatever its flags. */
    areas.rounded = __fsub_rn(__fadd_rn(__fmul_rn(a.width, a.height), __fmul_rn(b.width, b.height)),
                              __fmul_rn(both.width, both.height));
}

int main(void)
{
    Box wide = {1.2f, 1.1f}, tall = {1.1f, 1.9f};
    Areas got;

    cover<<<1, 1>>>(wide, tall);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpyFromSymbol(&got, areas, sizeof got));
    culprit_check_f32("union", got.plain);
    culprit_check_f32("union-by-intrinsics", got.rounded);
    return 0;
}
