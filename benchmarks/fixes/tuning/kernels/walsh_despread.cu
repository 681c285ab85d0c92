// Despreads 1,024 Walsh codes by a Hadamard transform: strides that share banks, and block barriers for a warp's data.
#include "fixes.cuh"
constexpr int SYMBOLS = 1 << 15, CHIPS = 1024;
template <int F> __global__ void walsh_despread(const signed char* chips, const float* scrambler, float* codes) {
    __shared__ float v[CHIPS];
    auto at = [&](int i) -> float& { return v[FIXED(0) ? i ^ (i >> 5 & 1) * 5 ^ (i >> 6 & 1) * 26 : i]; };
    int t = threadIdx.x, first = blockIdx.x * CHIPS;
    for (int k = 0; k < 4; k++) {
        int i = t / 32 * 128 + k * 32 + t % 32;
        at(i) = chips[first + i] * scrambler[i];
    }
#pragma unroll
    for (int stage = 0; stage < 5; stage++) {
        int span = 1 << 2 * stage;
        if (FIXED(1) && span <= 16) __syncwarp();  // so far a warp touches only its own 128 values
        else __syncthreads();
        int i = t / span * 4 * span + t % span;
        float a = at(i), b = at(i + span), c = at(i + 2 * span), d = at(i + 3 * span);
        at(i) = (a + b) + (c + d);
        at(i + span) = (a - b) + (c - d);
        at(i + 2 * span) = (a + b) - (c + d);
        at(i + 3 * span) = (a - b) - (c - d);
    }
    if (!FIXED(1)) __syncthreads();  // each thread stores what it wrote last
    for (int k = 0; k < 4; k++) codes[first + k * 256 + t] = at(k * 256 + t) * (1.f / CHIPS);
}
int main() {
    auto chips = input<signed char>(SYMBOLS * CHIPS, 128);
    auto scrambler = input_from<float>(CHIPS, [](size_t i) { return mix(i) & 1 ? 1.f : -1.f; });
    auto codes = output(SYMBOLS * CHIPS);
    combinations<2>({"bank-conflicts", "barriers"}, EACH {
        MASK;
        measure(name, walsh_despread<F>, SYMBOLS, 256, 0, chips, scrambler, codes);
    });
}
