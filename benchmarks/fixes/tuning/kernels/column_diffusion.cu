// Implicit vertical diffusion by the Thomas algorithm: a column's levels lie together, and their count is known only at run time.
#include "fixes.cuh"
constexpr int COLUMNS = 1024 * 512, LEVELS = 36, MAX_LEVELS = 64;
template <int F> __global__ void column_diffusion(const float* __restrict__ mixing, const float* __restrict__ heat, int given_levels,
                                                  float* __restrict__ next) {
    constexpr int UNROLL = FIXED(1) ? LEVELS : 4;
    const int levels = FIXED(1) ? LEVELS : given_levels, column = THREAD;
    auto at = [&](int k) { return FIXED(0) ? k * COLUMNS + column : column * levels + k; };
    float uppers[MAX_LEVELS], sides[MAX_LEVELS], below = 0, upper = 0, side = 0;
#pragma unroll UNROLL
    for (int k = 0; k < levels; k++) {
        float above = mixing[at(k)] * (k + 1 < levels), inverse = __fdividef(1, 1 + below + above - below * upper);
        uppers[k] = upper = above * inverse;
        sides[k] = side = (heat[at(k)] + below * side) * inverse;
        below = above;
    }
    float value = 0;
#pragma unroll UNROLL
    for (int k = levels - 1; k >= 0; k--) next[at(k)] = value = sides[k] + uppers[k] * value;
}
int main() {
    auto mixing = input(COLUMNS * LEVELS), heat = input(COLUMNS * LEVELS), next = output(COLUMNS * LEVELS);
    combinations<2>({"coalesce", "local-memory"}, EACH {
        MASK;
        measure(name, column_diffusion<F>, COLUMNS / 128, 128, 0, mixing, heat, LEVELS, next);
    });
}
