// Three Reed-Solomon parity shards over ten data shards: four bytes a thread, and the data read again for each parity.
#include "fixes.cuh"
constexpr int SHARDS = 10, PARITIES = 3, WORDS = 6 << 20;
template <int WIDTH> struct alignas(4 * WIDTH) Words { unsigned at[WIDTH]; };
// Doubles each of four bytes in GF(256).
__device__ unsigned twice(unsigned x) { return (x & 0x7f7f7f7fu) << 1 ^ (x >> 7 & 0x01010101u) * 0x1d; }
template <int F> __global__ void erasure_parity(const unsigned* data, unsigned* parity) {
    constexpr int WIDTH = FIXED(0) ? 4 : 1, STRIDE = WORDS / WIDTH;
    auto in = (const Words<WIDTH>*)data + THREAD;
    auto out = (Words<WIDTH>*)parity + THREAD;
    Words<WIDTH> kept[SHARDS];
    if constexpr (FIXED(1)) {
#pragma unroll
        for (int s = 0; s < SHARDS; s++) kept[s] = in[s * STRIDE];
    }
#pragma unroll
    for (int p = 0; p < PARITIES; p++) {
        Words<WIDTH> sum = {};
#pragma unroll
        for (int s = 0; s < SHARDS; s++) {
            Words<WIDTH> shard;
            if constexpr (FIXED(1)) shard = kept[s];
            else shard = in[s * STRIDE];
            for (int w = 0; w < WIDTH; w++) {
                for (int k = 0; k < p; k++) sum.at[w] = twice(sum.at[w]);
                sum.at[w] ^= shard.at[w];
            }
        }
        out[p * STRIDE] = sum;
    }
}
int main() {
    auto data = input<unsigned>(SHARDS * WORDS, ~0u), parity = output<unsigned>(PARITIES * WORDS);
    combinations<2>({"wider-loads", "reuse"}, EACH {
        MASK;
        measure(name, erasure_parity<F>, WORDS / 256 / (FIXED(0) ? 4 : 1), 256, 0, data, parity);
    });
}
