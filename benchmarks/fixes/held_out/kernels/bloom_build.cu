// Builds a blocked Bloom filter from a column of keys: one atomic for each bit of a word, in blocks of 1,024 threads.
#include "fixes.cuh"
constexpr int KEYS = 1 << 23, WORDS = 1 << 22, PROBES = 4;

template <int F> __global__ void bloom_build(const unsigned* keys, unsigned* filter) {
    unsigned hash = mix(keys[THREAD]), positions = mix(hash + 0x9e3779b9u), bits = 0;
    unsigned* word = filter + hash % WORDS;
    for (int probe = 0; probe < PROBES; probe++) {
        unsigned bit = 1u << (positions >> 5 * probe & 31);
        if constexpr (FIXED(0)) bits |= bit;
        else atomicOr(word, bit);
    }
    if constexpr (FIXED(0)) atomicOr(word, bits);
}

int main() {
    auto keys = input<unsigned>(KEYS, ~0u), filter = output<unsigned>(WORDS);
    combinations<2>({"atomics", "block-size"}, EACH {
        MASK;
        int block = FIXED(1) ? 256 : 1024;
        measure(name, bloom_build<F>, KEYS / block, block, 0, keys, filter);
    });
}
