// pipelines SEED: six launches, of five kernels drawn from ten, at sizes that the seed also draws.
// Some kernels have a flaw and some have none, so the one to mend first need not be the largest.
#include <algorithm>
#include <cstdlib>
#include <random>

#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
using Kernel = void (*)(const float *, float *, int);

__global__ void scale(const float *x, float *y, int n) {
    THREAD;
    if (i < n / 4) {
        float4 v = ((const float4 *)x)[i];
        ((float4 *)y)[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
    }
}
__global__ void turn(const float *x, float *y, int n) { THREAD; y[i % 1024 * (n / 1024) + i / 1024] = x[i]; }
__global__ void fields(const float *x, float *y, int n) {
    THREAD;
    if (i < n / 16) for (int k = 0; k < 16; ++k) y[16 * i + k] += x[16 * i + k];
}
__global__ void decay(const float *x, float *y, int) {
    THREAD;
    float v = x[i];
    for (int k = 0; k < 12; ++k) v = v * 0.99 + 0.01;
    y[i] = v;
}
__global__ void waves(const float *x, float *y, int) {
    THREAD;
    float v = x[i] + i % 7;
    for (int k = 1; k < 5; ++k) v = sinf(v) / (k + expf(v));
    y[i] = v;
}
__global__ void tally(const float *x, float *y, int) { THREAD; if (i % 64 == 0) atomicAdd(y, x[i]); }
__global__ void columns(const float *x, float *y, int) {
    THREAD;
    __shared__ float tile[256 * 32];
    for (int k = 0; k < 4; ++k) tile[threadIdx.x * 32 + k * 5] = x[i] + k;
    __syncthreads();
    y[i] = tile[(255 - threadIdx.x) * 32] + tile[(threadIdx.x ^ 1) * 32 + 5];
}
__global__ void horner(const float *x, float *y, int) {
    THREAD;
    float v = x[i], a = 1, b = 2;
#pragma unroll
    for (int k = 0; k < 150; ++k) a = a * v + k, b = b * v - k;
    y[i] = a + b;
}
__global__ void lookup(const float *x, float *y, int) {
    THREAD;
    float table[24];
    for (int k = 0; k < 24; ++k) table[k] = x[i] * k;
    y[i] = table[(i + int(x[i])) % 24];
}
__global__ void sweep(const float *x, float *y, int n) {
    if (blockIdx.x < 64) for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += 64 * 256) y[i] = x[i] + 1;
}

int main(int, char **argv) {
    Kernel pool[] = {scale, turn, fields, decay, waves, tally, columns, horner, lookup, sweep};
    std::mt19937 draw(atoi(argv[1]));
    std::shuffle(std::begin(pool), std::end(pool), draw);
    float *x, *y;
    cudaMalloc(&x, 4 << 24), cudaMalloc(&y, 4 << 24), cudaMemset(x, 0, 4 << 24);
    int sizes[5];
    for (int &n : sizes) n = (6 + draw() % 11) << 20;
    for (int k : {0, 1, 2, 3, 4, 0}) pool[k]<<<pool[k] == sweep ? 64 : sizes[k] / 256, 256>>>(x, y, sizes[k]);
    return cudaDeviceSynchronize();
}
