// Scores each site by its 512 features, a thread to a site: one float a load, and rows that lie together.
#include "fixes.cuh"
constexpr int SITES = 49152, FEATURES = 512;
template <int F> __global__ void site_scores(const float* features, const float* weights, float* scores) {
    float sum = 0;
    if constexpr (FIXED(0)) {
        auto row = (const float4*)(features + THREAD * FEATURES), w = (const float4*)weights;
        for (int k = 0; k < FEATURES / 4; k++) {
            float4 a = row[k], b = w[k];
            sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
        }
    } else {
        for (int k = 0; k < FEATURES; k++) sum += features[THREAD * FEATURES + k] * weights[k];
    }
    scores[THREAD] = sum;
}
int main() {
    auto features = input(SITES * FEATURES), weights = input(FEATURES), scores = output(SITES);
    combinations<1>({"wider-loads"}, EACH {
        MASK;
        measure(name, site_scores<F>, SITES / 128, 128, 0, features, weights, scores);
    });
}
