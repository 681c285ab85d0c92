// Fifth-order WENO fluxes of the Euler equations along one axis: no limit on registers, and exact divisions in the weights.
#include "fixes.cuh"
constexpr int FACES = 1 << 22, CELLS = FACES + 32, FIELDS = 5;
template <int F> __device__ float divide(float a, float b) { return FIXED(1) ? __fdividef(a, b) : a / b; }
__device__ float square(float v) { return v * v; }
template <int F> __device__ float reconstruct(float a, float b, float c, float d, float e) {
    auto weight = [](float ideal, float bend, float slope) {
        return divide<F>(ideal, square(1e-6f + 13.f / 12 * square(bend) + 0.25f * square(slope)));
    };
    float w0 = weight(0.1f, a - 2 * b + c, a - 4 * b + 3 * c), w1 = weight(0.6f, b - 2 * c + d, b - d);
    float w2 = weight(0.3f, c - 2 * d + e, 3 * c - 4 * d + e);
    return divide<F>(w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c + 2 * d - b) + w2 * (2 * c + 5 * d - e), 6 * (w0 + w1 + w2));
}
template <int F> __global__ void __launch_bounds__(256, FIXED(0) ? 4 : 1) weno_flux(const float* __restrict__ state, float* __restrict__ fluxes) {
    float u[6][FIELDS], f[6][FIELDS], fastest = 0;
#pragma unroll
    for (int c = 0; c < 6; c++) {
        for (int k = 0; k < FIELDS; k++) u[c][k] = state[k * CELLS + THREAD + c];
        float volume = divide<F>(1, u[c][0]), speed = u[c][1] * volume;
        float pressure = 0.4f * (u[c][4] - 0.5f * volume * (square(u[c][1]) + square(u[c][2]) + square(u[c][3])));
        for (int k = 0; k < FIELDS; k++) f[c][k] = u[c][k] * speed;
        f[c][1] += pressure, f[c][4] += pressure * speed;
        float sound2 = 1.4f * pressure * volume;
        fastest = fmaxf(fastest, fabsf(speed) + (FIXED(1) ? sound2 * rsqrtf(sound2) : sqrtf(sound2)));
    }
#pragma unroll
    for (int k = 0; k < FIELDS; k++) {
        auto rightward = [&](int c) { return 0.5f * (f[c][k] + fastest * u[c][k]); };
        auto leftward = [&](int c) { return 0.5f * (f[c][k] - fastest * u[c][k]); };
        fluxes[k * FACES + THREAD] = reconstruct<F>(rightward(0), rightward(1), rightward(2), rightward(3), rightward(4))
                                   + reconstruct<F>(leftward(5), leftward(4), leftward(3), leftward(2), leftward(1));
    }
}
int main() {
    // Density, three momenta and energy, with a positive pressure everywhere.
    auto state = input_from<float>(FIELDS * CELLS, [](int i) { return (i < CELLS ? 1 : i < 4 * CELLS ? 0 : 4) + 0x1p-32f * mix(i); });
    auto fluxes = output(FIELDS * FACES);
    combinations<2>({"register-cap", "fast-math"}, EACH { MASK; measure(name, weno_flux<F>, FACES / 256, 256, 0, state, fluxes); });
}
