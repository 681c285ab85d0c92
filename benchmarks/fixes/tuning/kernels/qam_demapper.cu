// Log-likelihood ratios of 64-QAM symbols: exact exp, log and division, and a symbol's six ratios stored together.
#include "fixes.cuh"
constexpr int N = 1 << 23, LEVELS = 8, BITS = 3;
template <int F> __global__ void qam_demapper(const float2* symbols, const float* noise, float* ratios) {
    float2 symbol = symbols[THREAD];
    float variance = 4 + 4 * noise[THREAD];
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        float y = 16 * (axis ? symbol.y : symbol.x) - 8, zero[BITS] = {}, one[BITS] = {};
#pragma unroll
        for (int k = 0; k < LEVELS; k++) {
            float d = y - (2 * k - 7);
            float p = FIXED(0) ? __expf(__fdividef(-d * d, variance)) : expf(-d * d / variance);
#pragma unroll
            for (int bit = 0; bit < BITS; bit++) {
                if ((k ^ k >> 1) >> bit & 1) one[bit] += p;
                else zero[bit] += p;
            }
        }
#pragma unroll
        for (int bit = 0; bit < BITS; bit++) {
            int k = axis * BITS + bit;
            float ratio = FIXED(0) ? __logf(__fdividef(zero[bit], one[bit])) : logf(zero[bit] / one[bit]);
            ratios[FIXED(1) ? k * N + THREAD : THREAD * 2 * BITS + k] = ratio;
        }
    }
}
int main() {
    auto symbols = (const float2*)input(2 * N);
    auto noise = input(N), ratios = output(2 * BITS * N);
    combinations<2>({"fast-math", "coalesce"}, EACH {
        MASK;
        measure(name, qam_demapper<F>, N / 256, 256, 0, symbols, noise, ratios);
    });
}
