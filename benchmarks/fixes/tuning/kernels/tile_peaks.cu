// The peak of each tile of 1,024 values: one value a thread, and a tree with a barrier at each level.
#include "fixes.cuh"
constexpr int N = 1 << 24, TILE = 1024;
template <int F> __global__ void tile_peaks(const float* in, float* peaks) {
    __shared__ float cells[TILE];
    int t = threadIdx.x;
    float v;
    if constexpr (FIXED(0)) {
        float4 four = ((const float4*)in)[THREAD];
        v = fmaxf(fmaxf(four.x, four.y), fmaxf(four.z, four.w));
    } else {
        v = in[THREAD];
    }
    if constexpr (FIXED(1)) {
        for (int d = 16; d; d /= 2) v = fmaxf(v, __shfl_down_sync(~0u, v, d));
        if (t % 32 == 0) cells[t / 32] = v;
        __syncthreads();
        if (t >= 32) return;
        v = t < blockDim.x / 32 ? cells[t] : 0;
        for (int d = 16; d; d /= 2) v = fmaxf(v, __shfl_down_sync(~0u, v, d));
    } else {
        cells[t] = v;
        __syncthreads();
        for (int d = blockDim.x / 2; d; d /= 2) {
            if (t < d) cells[t] = fmaxf(cells[t], cells[t + d]);
            __syncthreads();
        }
        v = cells[0];
    }
    if (t == 0) peaks[blockIdx.x] = v;
}
int main() {
    auto in = input(N), peaks = output(N / TILE);
    combinations<2>({"wider-loads", "barriers"}, EACH {
        MASK;
        measure(name, tile_peaks<F>, N / TILE, FIXED(0) ? TILE / 4 : TILE, 0, in, peaks);
    });
}
