// Fits trial orbits to a star's radial velocities: round and eccentric orbits mixed in a warp, and double constants.
#include "fixes.cuh"
constexpr int ORBITS = 1 << 20, EPOCHS = 24;
struct alignas(16) Orbit { float frequency, phase, amplitude, periastron; };
template <int F>
__global__ void kepler_velocities(const float* eccentricities, const Orbit* orbits, const float2* seen, float* out) {
    using R = Real<FIXED(1)>;
    Orbit orbit = orbits[THREAD];
    float e = eccentricities[THREAD], minor = sqrtf(1 - e * e), misfit = 0, sin_w, cos_w;
    sincospif(2 * orbit.periastron, &sin_w, &cos_w);
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        float2 sample = seen[epoch];  // a time and a velocity
        float turns = 20 * orbit.frequency * sample.x + orbit.phase;
        float mean = R(6.283185307) * (turns - rintf(turns)), anomaly = mean + copysignf(0.85f * e, mean), s, c;
        for (int iteration = 0; iteration < 20; iteration++) {
            sincosf(anomaly, &s, &c);
            float error = anomaly - e * s - mean;
            if (fabsf(error) < R(1e-5)) break;
            anomaly -= error / (R(1.0) - e * c);
        }
        float along = ((c - e) * cos_w - minor * s * sin_w) / (R(1.0) - e * c);
        float residual = orbit.amplitude * (along + e * cos_w) - sample.y;
        misfit += R(0.5) * residual * residual;
    }
    out[THREAD] = misfit;
}
int main() {
    std::vector<float> eccentricities(ORBITS);
    for (int i = 0; i < ORBITS; i++) eccentricities[i] = 0.95f * powf(mix(i) * 0x1p-32f, 3);
    auto mixed = input_from<float>(ORBITS, [&](size_t i) { return eccentricities[i]; });
    std::sort(eccentricities.rbegin(), eccentricities.rend());
    auto sorted = input_from<float>(ORBITS, [&](size_t i) { return eccentricities[i]; });
    auto orbits = (const Orbit*)input(4 * ORBITS);
    auto seen = (const float2*)input(2 * EPOCHS);
    auto misfits = output(ORBITS);
    combinations<2>({"divergence", "precision"}, EACH {
        MASK;
        measure(name, kepler_velocities<F>, ORBITS / 256, 256, 0, FIXED(0) ? sorted : mixed, orbits, seen, misfits);
    });
}
