// pipelines SEED: a marked step of nine kernels drawn from thirteen, each launched up to four times. With no seed, each
// of the thirteen is launched once. Five have no flaw, so the one to mend first need not be the largest.
#include <cuda_profiler_api.h>
#include <algorithm>
#include <cstdlib>
#include <random>
#include <vector>

#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
using Kernel = void (*)(const float *, float *, int);

__global__ void scale(const float *x, float *y, int n) {
    THREAD;
    if (i < n / 4) {
        float4 v = ((const float4 *)x)[i];
        ((float4 *)y)[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
    }
}
__global__ void mix(const float *x, float *y, int n) {
    THREAD;
    if (i < n / 4) {
        float4 v = ((const float4 *)x)[i], w = ((float4 *)y)[i];
        ((float4 *)y)[i] = {v.x - w.x, v.y - w.y, v.z - w.z, v.w - w.w};
    }
}
__global__ void clear(const float *, float *y, int n) { THREAD; if (i < n / 4) ((float4 *)y)[i] = {}; }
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
template <int Degree> __global__ void horner(const float *x, float *y, int) {
    THREAD;
    float v = x[i], a = 1, b = 2;
#pragma unroll
    for (int k = 0; k < Degree; ++k) a = a * v + k, b = b * v - k;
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

struct Stage {
    Kernel kernel;
    int millions, floats_a_thread = 1, launches = 1;
};

int main(int argc, char **argv) {
    std::vector<Stage> stages = {
        {scale, 48, 4}, {mix, 48, 4}, {clear, 64, 4}, {horner<150>, 16}, {horner<250>, 8}, {turn, 6}, {fields, 16, 16},
        {decay, 16}, {waves, 16}, {tally, 6}, {columns, 6}, {lookup, 4}, {sweep, 4, 256},
    };
    if (argc > 1) {
        std::mt19937 draw(atoi(argv[1]));
        std::shuffle(stages.begin(), stages.end(), draw);
        stages.resize(9);
        for (Stage &stage : stages) stage.launches += draw() % 4;
    }
    float *x, *y;
    cudaMalloc(&x, 4 << 26), cudaMalloc(&y, 4 << 26), cudaMemset(x, 0, 4 << 26), cudaMemset(y, 0, 4 << 26);
    for (int step = 0; step < 2; ++step) {
        if (step) cudaProfilerStart();
        for (int round = 0; round < 4; ++round)
            for (Stage stage : stages)
                if (int n = stage.millions << 20; round < stage.launches)
                    stage.kernel<<<n / stage.floats_a_thread / 256, 256>>>(x, y, n);
    }
    cudaProfilerStop();
    return cudaDeviceSynchronize();
}
