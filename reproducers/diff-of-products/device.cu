/* a*b - c*d on the GPU. Each form stays a function of its own, so that none shares a product with
 * another: a product with several uses is fused differently. */
#define FORM __device__ __noinline__
#include "forms.h"

__global__ void kernel(const double *in, double *out)
{
    evaluate(in, out);
}

int main(void)
{
    double in[] = {OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_D, 1.0}, out[FORMS];
    double *device_in, *device_out;

    CULPRIT_CUDA(cudaMalloc(&device_in, sizeof in));
    CULPRIT_CUDA(cudaMalloc(&device_out, sizeof out));
    CULPRIT_CUDA(cudaMemcpy(device_in, in, sizeof in, cudaMemcpyHostToDevice));
    kernel<<<1, 1>>>(device_in, device_out);
    CULPRIT_CUDA(cudaGetLastError());
    CULPRIT_CUDA(cudaDeviceSynchronize());
    CULPRIT_CUDA(cudaMemcpy(out, device_out, sizeof out, cudaMemcpyDeviceToHost));
    report(out);
    return 0;
}
