// Power spectra by a 1,024-point radix-2 FFT: unpadded bit reversal, sincosf for twiddles, and room kept for 8,192 points.
#include "fixes.cuh"
constexpr int FRAMES = 16384, BITS = 10, POINTS = 1 << BITS, HOP = POINTS / 2, MAX_POINTS = 8192, BLOCK = 256;
template <int F> __host__ __device__ constexpr int slot(int i) { return FIXED(0) ? i + i / 32 : i; }
template <int F> __global__ void spectrogram(const float* __restrict__ signal, const float* __restrict__ window, float* __restrict__ power) {
    extern __shared__ float re[];
    float* im = re + slot<F>(POINTS);
    for (int i = threadIdx.x; i < POINTS; i += BLOCK) {
        re[slot<F>(__brev(i) >> (32 - BITS))] = (signal[blockIdx.x * HOP + i] - 0.5f) * window[i];
        im[slot<F>(i)] = 0;
    }
    __syncthreads();
    for (int stage = 0; stage < BITS; stage++) {
        int span = 1 << stage;
        for (int n = 0; n < POINTS / 2 / BLOCK; n++) {
            int b = n * BLOCK + threadIdx.x, k = b & (span - 1), top = slot<F>(2 * b - k), bottom = slot<F>(2 * b - k + span);
            float angle = (k << (BITS - 1 - stage)) * (-6.2831853f / POINTS), sine, cosine;
            if (FIXED(1)) __sincosf(angle, &sine, &cosine);
            else sincosf(angle, &sine, &cosine);
            float x = re[bottom] * cosine - im[bottom] * sine, y = re[bottom] * sine + im[bottom] * cosine, u = re[top], v = im[top];
            re[top] = u + x, im[top] = v + y, re[bottom] = u - x, im[bottom] = v - y;
        }
        __syncthreads();
    }
    for (int i = threadIdx.x; i < POINTS / 2; i += BLOCK) {
        float x = re[slot<F>(i)], y = im[slot<F>(i)];
        power[blockIdx.x * (POINTS / 2) + i] = x * x + y * y;
    }
}
int main() {
    auto signal = input(FRAMES * HOP + POINTS), power = output(FRAMES * POINTS / 2);
    auto window = input_from<float>(POINTS, [](int i) { return 0.5f - 0.5f * cosf(6.2831853f * i / POINTS); });
    combinations<3>({"bank-conflicts", "fast-math", "less-shared-memory"}, EACH {
        MASK;
        measure(name, spectrogram<F>, FRAMES, BLOCK, 2 * slot<F>(FIXED(2) ? POINTS : MAX_POINTS) * sizeof(float), signal, window, power);
    });
}
