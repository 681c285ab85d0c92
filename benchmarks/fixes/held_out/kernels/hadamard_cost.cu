// The least Hadamard cost of 16 predictions of 8x8 blocks: the transpose is unpadded, and waits for the whole block.
#include "fixes.cuh"
constexpr int W = 3840, H = 2160, MODES = 16, PATCHES = W / 8 * (H / 8), BLOCK = 256;

__device__ inline void hadamard(int (&v)[8]) {
#pragma unroll
    for (int step = 1; step < 8; step *= 2)
#pragma unroll
        for (int k = 0; k < 8; k++)
            if (!(k & step)) {
                int a = v[k], b = v[k | step];
                v[k] = a + b, v[k | step] = a - b;
            }
}

__device__ inline int sample(uint2 row, int k) { return (k < 4 ? row.x : row.y) >> 8 * (k % 4) & 255; }

// Eight neighbouring lanes share a patch: each transforms one row, and then one column.
template <int F>
__global__ void hadamard_cost(const uint2* __restrict__ frame, const uint2* __restrict__ predictions,
                              int* __restrict__ out) {
    __shared__ int tiles[BLOCK / 8][8][FIXED(0) ? 9 : 8];
    auto& tile = tiles[threadIdx.x / 8];
    auto wait = [] { FIXED(1) ? __syncwarp() : __syncthreads(); };
    int patch = THREAD / 8, line = threadIdx.x % 8;
    int at = (patch / (W / 8) * 8 + line) * (W / 8) + patch % (W / 8), best = 1 << 30;
    uint2 source = frame[at];
    for (int mode = 0; mode < MODES; mode++) {
        uint2 predicted = predictions[mode * (W / 8 * H) + at];
        int v[8], cost = 0;
#pragma unroll
        for (int k = 0; k < 8; k++) v[k] = sample(source, k) - sample(predicted, k);
        hadamard(v);
#pragma unroll
        for (int k = 0; k < 8; k++) tile[line][k] = v[k];
        wait();
#pragma unroll
        for (int k = 0; k < 8; k++) v[k] = tile[k][line];
        wait();
        hadamard(v);
#pragma unroll
        for (int k = 0; k < 8; k++) cost += abs(v[k]);
        for (int d = 4; d; d /= 2) cost += __shfl_xor_sync(~0u, cost, d);
        best = min(best, cost);
    }
    if (line == 0) out[patch] = best;
}

int main() {
    static_assert(PATCHES * 8 % BLOCK == 0);
    auto frame = (uint2*)input<unsigned char>(W * H, 256);
    auto predictions = (uint2*)input<unsigned char>(MODES * W * H, 256);
    auto out = output<int>(PATCHES);
    combinations<2>({"bank-conflicts", "barriers"}, EACH { MASK;
        measure(name, hadamard_cost<F>, PATCHES * 8 / BLOCK, BLOCK, 0, frame, predictions, out); });
}
