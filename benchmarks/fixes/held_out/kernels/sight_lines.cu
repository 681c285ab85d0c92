// Counts the visible points of terrain profiles: a thread reads a float at a time, and so many warps crowd the cache.
#include "fixes.cuh"
constexpr int BLOCK = 128, PROFILES = SMS * 16 * BLOCK, SAMPLES = 256;

template <int F> __global__ void sight_lines(const float* __restrict__ heights, float eye, int* __restrict__ out) {
    for (int p = THREAD; p < PROFILES; p += THREADS) {
        const float* profile = heights + size_t(p) * SAMPLES;
        float horizon = -1e9f, range = 0;
        int visible = 0;
        auto look = [&](float height) {
            float slope = __fdividef(height - eye, range += 1);
            visible += slope > horizon;
            horizon = fmaxf(horizon, slope);
        };
        if constexpr (FIXED(0)) {
#pragma unroll 4
            for (int k = 0; k < SAMPLES / 4; k++) {
                float4 four = ((const float4*)profile)[k];
                look(four.x), look(four.y), look(four.z), look(four.w);
            }
        } else {
#pragma unroll 4
            for (int k = 0; k < SAMPLES; k++) look(profile[k]);
        }
        out[p] = visible;
    }
}

int main() {
    auto heights = input(PROFILES * SAMPLES);
    auto out = output<int>(PROFILES);
    combinations<2>({"wider-loads", "fewer-warps"}, EACH { MASK;
        measure(name, sight_lines<F>, SMS * (FIXED(1) ? 4 : 16), BLOCK, 0, heights, 1.5f, out); });
}
