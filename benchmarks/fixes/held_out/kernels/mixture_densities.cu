// Log densities under each Gaussian of a mixture: a double literal, and the point is read again for every component.
#include "fixes.cuh"
constexpr int POINTS = 1 << 20, D = 12, COMPONENTS = 24;

template <int F>
__global__ void mixture_densities(const float* points, const float* means, const float* inverse_variances,
                                  const float* log_scales, float* densities) {
    int i = THREAD;
    float kept[D];
    if constexpr (FIXED(1))
        for (int d = 0; d < D; d++) kept[d] = points[d * POINTS + i];
    for (int k = 0; k < COMPONENTS; k++) {
        float density = log_scales[k];
        for (int d = 0; d < D; d++) {
            float offset = (FIXED(1) ? kept[d] : points[d * POINTS + i]) - means[k * D + d];
            density -= Real<FIXED(0)>(0.5) * (offset * offset * inverse_variances[k * D + d]);
        }
        densities[k * POINTS + i] = density;
    }
}

int main() {
    auto points = input(POINTS * D), means = input(COMPONENTS * D), inverse_variances = input(COMPONENTS * D);
    auto log_scales = input(COMPONENTS), densities = output(POINTS * COMPONENTS);
    combinations<2>({"precision", "reuse"}, EACH {
        MASK;
        measure(name, mixture_densities<F>, POINTS / 256, 256, 0, points, means, inverse_variances, log_scales,
                densities);
    });
}
