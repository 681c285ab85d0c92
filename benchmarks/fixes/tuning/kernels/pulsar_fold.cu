// Folds each sub-band at a pulsar's period: neighbouring samples add to one bin atomically, and one block a sub-band.
#include "fixes.cuh"
constexpr int BANDS = 96, SAMPLES = 1 << 18, BINS = 512;
// Phases are fractions of a turn in 32 bits.
template <int F>
__global__ void pulsar_fold(const float* power, const unsigned* delays, unsigned step, float* profiles) {
    int band = blockIdx.y, lane = threadIdx.x % 32;
    unsigned delay = delays[band];
    for (int i = THREAD; i < SAMPLES; i += THREADS) {
        float value = power[band * SAMPLES + i];
        int bin = __umulhi(i * step - delay, BINS);
        if constexpr (FIXED(0)) {
            unsigned run = __match_any_sync(~0u, bin);  // consecutive lanes, since a period spans many warps
            int last = 31 - __clz(run);
            for (int d = 1; d < 32; d *= 2) {
                float later = __shfl_down_sync(~0u, value, d);
                if (lane + d <= last) value += later;
            }
            if (lane == __ffs(run) - 1) atomicAdd(&profiles[band * BINS + bin], value);
        } else {
            atomicAdd(&profiles[band * BINS + bin], value);
        }
    }
}
int main() {
    auto power = input(BANDS * SAMPLES), profiles = output(BANDS * BINS);
    auto delays = input<unsigned>(BANDS, ~0u);
    unsigned step = 0x1p32 / 5583.7;
    combinations<2>({"atomics", "more-blocks"}, EACH {
        MASK;
        measure(name, pulsar_fold<F>, dim3(FIXED(1) ? 16 : 1, BANDS), 512, 0, power, delays, step, profiles);
    });
}
