// Averages gamma variates by Cheng's rejection method: a warp waits for each slowest draw, and logarithms are exact.
#include "fixes.cuh"
constexpr int POSTERIORS = 1 << 19, DRAWS = 48;

template <int F> __device__ float logarithm(float x) { return FIXED(1) ? __logf(x) : logf(x); }

template <int F> __global__ void gamma_draws(const float* counts, float* means) {
    float shape = 1 + counts[THREAD], root = sqrtf(2 * shape - 1), spread = 1 / root;
    unsigned state = mix(THREAD + 1);
    auto propose = [&](float& x) {
        float u = uniform(state), w = uniform(state);
        float v = spread * logarithm<F>(FIXED(1) ? __fdividef(u, 1 - u) : u / (1 - u));
        x = shape * (FIXED(1) ? __expf(v) : expf(v));
        return shape - 1.3862944f + (shape + root) * v - x >= logarithm<F>(u * u * w);
    };
    float sum = 0, x;
    if constexpr (FIXED(0)) {
        for (int drawn = 0; drawn < DRAWS;) {
            bool accepted = propose(x);
            sum += accepted ? x : 0;
            drawn += accepted;
        }
    } else {
        for (int drawn = 0; drawn < DRAWS; drawn++) {
            while (!propose(x)) {}
            sum += x;
        }
    }
    means[THREAD] = sum / DRAWS;
}

int main() {
    auto counts = input(POSTERIORS, 4), means = output(POSTERIORS);
    combinations<2>({"divergence", "fast-math"}, EACH {
        MASK;
        measure(name, gamma_draws<F>, POSTERIORS / 256, 256, 0, counts, means);
    });
}
