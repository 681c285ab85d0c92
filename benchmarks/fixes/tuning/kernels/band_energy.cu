// The energy of each band, a block to a band: a reduction and an atomic at every step, and one float a load.
#include "fixes.cuh"
constexpr int BANDS = 4096, SAMPLES = 8192, BLOCK = 256;
template <int F> __global__ void band_energy(const float* samples, float* energies) {
    constexpr int WIDTH = FIXED(1) ? 4 : 1;
    auto publish = [&](float v) {
        v = warp_sum(v);
        if (threadIdx.x % 32 == 0) atomicAdd(&energies[blockIdx.x * 32], v);
    };
    const float* band = samples + blockIdx.x * SAMPLES;
    float total = 0;
    for (int i = threadIdx.x * WIDTH; i < SAMPLES; i += BLOCK * WIDTH) {
        float energy;
        if constexpr (FIXED(1)) {
            float4 v = *(const float4*)&band[i];
            energy = v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
        } else {
            energy = band[i] * band[i];
        }
        if (FIXED(0)) total += energy;
        else publish(energy);
    }
    if (FIXED(0)) publish(total);
}
int main() {
    auto samples = input(BANDS * SAMPLES), energies = output(BANDS * 32);
    combinations<2>({"atomics", "wider-loads"}, EACH {
        MASK;
        measure(name, band_energy<F>, BANDS, BLOCK, 0, samples, energies);
    });
}
