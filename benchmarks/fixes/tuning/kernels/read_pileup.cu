// Sums the quality of each base at each position under sorted reads: a global atomic a base, and reads stored whole.
#include "fixes.cuh"
constexpr int READS = 1 << 19, LENGTH = 100, SPACING = 3, POSITIONS = READS * SPACING + LENGTH, WINDOW = 896;
// A call has its base in the low two bits and its quality above them.
template <int F> __global__ void read_pileup(const unsigned char* calls, const int* starts, int* pileup) {
    __shared__ int nearby[4][WINDOW];
    int read = THREAD, start = starts[read], origin = starts[blockIdx.x * blockDim.x];
    if constexpr (FIXED(0)) {
        for (int k = threadIdx.x; k < 4 * WINDOW; k += blockDim.x) nearby[k / WINDOW][k % WINDOW] = 0;
        __syncthreads();
    }
    for (int cycle = 0; cycle < LENGTH; cycle++) {
        int call = calls[FIXED(1) ? cycle * READS + read : read * LENGTH + cycle];
        int base = call & 3, quality = call >> 2, position = start + cycle;
        if (FIXED(0) && position - origin < WINDOW) atomicAdd(&nearby[base][position - origin], quality);
        else atomicAdd(&pileup[base * POSITIONS + position], quality);
    }
    if constexpr (FIXED(0)) {
        __syncthreads();
        for (int k = threadIdx.x; k < 4 * WINDOW; k += blockDim.x) {
            int base = k / WINDOW, offset = k % WINDOW, sum = nearby[base][offset];
            if (sum) atomicAdd(&pileup[base * POSITIONS + origin + offset], sum);
        }
    }
}
int main() {
    auto calls = input<unsigned char>(READS * LENGTH, 4 * 41);
    auto starts = input_from<int>(READS, [](size_t i) { return i * SPACING + mix(i) % SPACING; });
    auto pileup = output<int>(4 * POSITIONS);
    combinations<2>({"atomics", "coalesce"}, EACH {
        MASK;
        measure(name, read_pileup<F>, READS / 256, 256, 0, calls, starts, pileup);
    });
}
