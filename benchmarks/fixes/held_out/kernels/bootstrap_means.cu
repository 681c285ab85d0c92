// Means of bootstrap resamples: one thread a resample makes only 40 blocks, and the index is scaled in double.
#include "fixes.cuh"
constexpr int RESAMPLES = 10240, OBSERVATIONS = 6000, BLOCK = 256;
template <int F> constexpr int LANES = FIXED(0) ? 32 : 1;  // threads that share a resample

template <int F> __global__ void bootstrap_means(const float* sample, int n, float* means) {
    int resample = THREAD / LANES<F>, lane = THREAD % LANES<F>;
    float sum = 0;
    for (int draw = lane; draw < n; draw += LANES<F>) {
        auto u = mix(resample * n + draw) * Real<FIXED(1)>(0x1p-32);
        sum += sample[min(int(u * n), n - 1)];
    }
    if constexpr (FIXED(0)) sum = warp_sum(sum);
    if (lane == 0) means[resample] = sum / n;
}

int main() {
    auto sample = input(OBSERVATIONS), means = output(RESAMPLES);
    combinations<2>({"more-blocks", "precision"}, EACH {
        MASK;
        measure(name, bootstrap_means<F>, RESAMPLES * LANES<F> / BLOCK, BLOCK, 0, sample, OBSERVATIONS, means);
    });
}
