// Solves for bonds' yields by Newton's method: short and long bonds mixed in a warp, and exact powers and division.
#include "fixes.cuh"
constexpr int N = 1 << 20, ITERATIONS = 4;
template <int F>
__global__ void bond_yields(const int* periods, const float* coupons, const float* quotes, float* out) {
    int count = periods[THREAD];
    float coupon = 0.01f + 0.03f * coupons[THREAD], price = 0.85f + 0.2f * quotes[THREAD], yield = coupon;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        float value = 0, duration = 0;
        for (int k = 1; k <= count; k++) {
            float cash = k == count ? 1 + coupon : coupon, t = k;
            float present = FIXED(1) ? cash * __powf(1 + yield, -t) : cash / powf(1 + yield, t);
            value += present;
            duration += t * present;
        }
        float excess = (value - price) * (1 + yield);
        yield += FIXED(1) ? __fdividef(excess, duration) : excess / duration;
    }
    out[THREAD] = yield;
}
int main() {
    constexpr int TENORS[] = {4, 4, 6, 10, 10, 14, 20, 20, 40, 60};
    std::vector<int> periods(N);
    for (int i = 0; i < N; i++) periods[i] = TENORS[mix(i) % 10] - mix(i + N) % 3;
    auto mixed = input_from<int>(N, [&](size_t i) { return periods[i]; });
    std::sort(periods.rbegin(), periods.rend());
    auto sorted = input_from<int>(N, [&](size_t i) { return periods[i]; });
    auto coupons = input(N), quotes = input(N), yields = output(N);
    combinations<2>({"divergence", "fast-math"}, EACH {
        MASK;
        measure(name, bond_yields<F>, N / 256, 256, 0, FIXED(0) ? sorted : mixed, coupons, quotes, yields);
    });
}
