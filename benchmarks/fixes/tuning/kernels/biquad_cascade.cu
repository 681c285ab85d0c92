// Runs each channel through a cascade of biquads: state indexed by a run-time count, and one sample loaded at a time.
#include "fixes.cuh"
constexpr int CHANNELS = 49152, SAMPLES = 768, MAX_SECTIONS = 64, SECTIONS = 5;
struct Section { float b0, b1, b2, a1, a2; };
struct Filter { Section at[MAX_SECTIONS]; int count; };
template <int F> __global__ void biquad_cascade(const float* in, float* out, const __grid_constant__ Filter filter) {
    constexpr int BATCH = FIXED(1) ? 8 : 1;
    const int sections = FIXED(0) ? SECTIONS : filter.count;
    float z1[MAX_SECTIONS] = {}, z2[MAX_SECTIONS] = {};
    for (int t = 0; t < SAMPLES; t += BATCH) {
        float batch[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) batch[k] = in[(t + k) * CHANNELS + THREAD];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            float x = batch[k];
            for (int s = 0; s < sections; s++) {
                const Section& c = filter.at[s];
                float y = c.b0 * x + z1[s];
                z1[s] = c.b1 * x - c.a1 * y + z2[s];
                z2[s] = c.b2 * x - c.a2 * y;
                x = y;
            }
            out[(t + k) * CHANNELS + THREAD] = x;
        }
    }
}
int main() {
    auto in = input(CHANNELS * SAMPLES), out = output(CHANNELS * SAMPLES);
    Filter filter = {{}, SECTIONS};
    for (int s = 0; s < SECTIONS; s++) filter.at[s] = {0.2f, 0.4f, 0.2f, -0.4f - 0.05f * s, 0.2f + 0.05f * s};
    combinations<2>({"local-memory", "wider-loads"}, EACH {
        MASK;
        measure(name, biquad_cascade<F>, CHANNELS / 128, 128, 0, in, out, filter);
    });
}
