// A kernel, then each edit that an engineer might try on it, whether it pays or not.
// A line that ends in "<-" is one that advice on the first kernel may point at.
#pragma once
#include "lab.cuh"

__device__ inline float warp_sum(float v) {
    for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    return v;
}

// The sum over a block of 256 threads, valid in thread 0.
__device__ inline float block_sum(float v) {
    __shared__ float partial[8];
    v = warp_sum(v);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
    __syncthreads();
    return warp_sum(threadIdx.x < 8 ? partial[threadIdx.x] : 0.f);
}

// Profiles one launch, and prints a checksum of the `count` floats that it leaves in `out`.
template <class K, class... A>
void edit(std::string fix, float* out, size_t count, K kernel, dim3 grid, dim3 block, A... args) {
    CHECK(cudaMemset(out, 0, 4 * count));
    measure(fix, kernel, grid, block, 0, args...);
    std::vector<float> host(count);
    CHECK(cudaMemcpy(host.data(), out, 4 * count, cudaMemcpyDeviceToHost));
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += host[i] * (1.0 + i % 7);
    printf("checksum,%s,%.9g\n", fix.c_str(), sum);
}
