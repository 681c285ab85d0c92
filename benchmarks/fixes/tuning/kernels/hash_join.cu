// Probes an open-addressed table with the keys of a fact table: blocks of 64 threads, built with -G.
#include "fixes.cuh"
constexpr unsigned PROBES = 12 << 20, SLOTS = 1 << 23, KEYS = SLOTS * 2 / 5, EMPTY = ~0u;
template <int F> __global__ void hash_join(const unsigned* __restrict__ keys, const uint2* __restrict__ table, unsigned* __restrict__ payloads) {
    unsigned key = keys[THREAD], slot = mix(key) % SLOTS;
    uint2 entry = table[slot];
    while (entry.x != key && entry.x != EMPTY) {
        slot = (slot + 1) % SLOTS;
        entry = table[slot];
    }
    payloads[THREAD] = entry.y;
}
int main() {
    std::vector<uint2> built(SLOTS, uint2{EMPTY, 0});
    for (unsigned key = 0; key < KEYS; key++) {
        unsigned slot = mix(key) % SLOTS;
        while (built[slot].x != EMPTY) slot = (slot + 1) % SLOTS;
        built[slot] = {key, 1 + key % 1000};
    }
    auto table = input_from<uint2>(SLOTS, [&](size_t slot) { return built[slot]; });
    auto keys = input<unsigned>(PROBES, KEYS + KEYS / 4), payloads = output<unsigned>(PROBES);
    combinations<2>({"block-size", "debug-build"}, EACH {
        MASK;
        int block = FIXED(0) ? 256 : 64;
        measure(name, hash_join<F>, PROBES / block, block, 0, keys, table, payloads);
    });
}
