// Decodes a bit-packed column of deltas: rows of the staging tile share banks, and packed words sit in a local array.
#include "fixes.cuh"
constexpr int GROUPS = 1 << 20, GROUP = 32, BITS = 11, BLOCK = 128;

// A thread decodes a group, which is packed into as many words as a delta has bits.
template <int F> __global__ void delta_unpack(const unsigned* packed, const unsigned* bases, int width, unsigned* out) {
    __shared__ unsigned tile[BLOCK][GROUP + FIXED(0)];
    const int bits = FIXED(1) ? BITS : width;  // a width known when compiling makes every index a constant
    unsigned words[GROUP + 1];
    for (int w = 0; w < bits; w++) words[w] = packed[w * GROUPS + THREAD];
    words[bits] = 0;
    unsigned value = bases[THREAD];
#pragma unroll
    for (int k = 0; k < GROUP; k++) {
        unsigned start = k * bits;
        value += __funnelshift_r(words[start / 32], words[start / 32 + 1], start % 32) & ((1u << bits) - 1);
        tile[threadIdx.x][k] = value;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < BLOCK * GROUP; i += BLOCK)
        out[blockIdx.x * BLOCK * GROUP + i] = tile[i / GROUP][i % GROUP];
}

int main() {
    auto packed = input<unsigned>(GROUPS * BITS, ~0u), bases = input<unsigned>(GROUPS, 10000);
    auto out = output<unsigned>(GROUPS * GROUP);
    combinations<2>({"bank-conflicts", "local-memory"}, EACH {
        MASK;
        measure(name, delta_unpack<F>, GROUPS / BLOCK, BLOCK, 0, packed, bases, BITS, out);
    });
}
