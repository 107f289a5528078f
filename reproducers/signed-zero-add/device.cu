/* Adding zero to negative zero must give positive zero, so the add is not redundant. The kernel
 * has no other arithmetic: any add in its machine code is one of these two. */
#include "culprit.h"

struct zeros {
    float narrow;
    double wide;
};

__global__ void add_zero(zeros *x)
{
    x->narrow += 0;
    x->wide += 0;
}

int main(void)
{
    /* The operands start as bits, since the flags under test may turn a literal -0.0 into +0.0. */
    const uint32_t bits_32 = UINT32_C(1) << 31;
    const uint64_t bits_64 = UINT64_C(1) << 63;
    zeros result, *device;

    CULPRIT_CUDA(cudaMalloc(&device, sizeof *device));
    CULPRIT_CUDA(cudaMemcpy(&device->narrow, &bits_32, sizeof bits_32, cudaMemcpyHostToDevice));
    CULPRIT_CUDA(cudaMemcpy(&device->wide, &bits_64, sizeof bits_64, cudaMemcpyHostToDevice));
    add_zero<<<1, 1>>>(device);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpy(&result, device, sizeof result, cudaMemcpyDeviceToHost));
    culprit_check_f32("float", result.narrow);
    culprit_check_f64("double", result.wide);
    return 0;
}
