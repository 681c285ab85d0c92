// Dynamic time warping, a warp to a series: the whole block waits at each diagonal, and all the costs stay in shared memory.
#include "fixes.cuh"
constexpr int SERIES = 32768, LENGTH = 64, WARPS = 4;
constexpr float FAR = 1e30f;
template <int F> constexpr int CELLS = FIXED(1) ? 3 * LENGTH : LENGTH * LENGTH;
template <int F> __global__ void time_warping(const float* __restrict__ series, const float* __restrict__ pattern, float* __restrict__ distances) {
    extern __shared__ float scratch[];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, s = blockIdx.x * WARPS + warp;
    float *samples = scratch + warp * (LENGTH + CELLS<F>), *costs = samples + LENGTH, wanted[LENGTH / 32];
    // Only the last three diagonals are ever read.
    auto cost = [&](unsigned diagonal, int i) -> float& { return costs[FIXED(1) ? diagonal % 3 * LENGTH + i : (diagonal - i) * LENGTH + i]; };
    auto wait = [] { FIXED(0) ? __syncwarp() : __syncthreads(); };
#pragma unroll
    for (int n = 0; n < LENGTH / 32; n++) samples[n * 32 + lane] = series[s * LENGTH + n * 32 + lane], wanted[n] = pattern[n * 32 + lane];
    wait();
    for (int diagonal = 0; diagonal < 2 * LENGTH - 1; diagonal++) {
#pragma unroll
        for (int n = 0; n < LENGTH / 32; n++) {
            int i = n * 32 + lane, j = diagonal - i;
            if (j < 0 || j >= LENGTH) continue;
            float up = i ? cost(diagonal - 1, i - 1) : FAR, left = j ? cost(diagonal - 1, i) : FAR;
            float both = i && j ? cost(diagonal - 2, i - 1) : diagonal ? FAR : 0, gap = wanted[n] - samples[j];
            cost(diagonal, i) = gap * gap + fminf(both, fminf(up, left));
        }
        wait();
    }
    if (lane == 0) distances[s] = cost(2 * LENGTH - 2, LENGTH - 1);
}
int main() {
    auto series = input(SERIES * LENGTH), pattern = input(LENGTH), distances = output(SERIES);
    combinations<2>({"barriers", "less-shared-memory"}, EACH {
        MASK;
        measure(name, time_warping<F>, SERIES / WARPS, WARPS * 32, WARPS * (LENGTH + CELLS<F>) * sizeof(float), series, pattern, distances);
    });
}
