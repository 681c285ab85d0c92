// Counts ids in a range in varint posting lists: a warp's lists differ in length, and too many warps share the cache.
#include "fixes.cuh"
#include <numeric>
constexpr int LISTS = 500000, SHORTEST = 16, BLOCK = 256;

template <int F>
__global__ void posting_ranges(const unsigned char* bytes, const int* starts, const int* order, unsigned low,
                               unsigned high, int* counts) {
    for (int i = THREAD; i < LISTS; i += THREADS) {
        int list = order[i], end = starts[list + 1], count = 0;
        unsigned id = 0, gap = 0;
        for (int at = starts[list]; at < end; at++) {
            unsigned byte = bytes[at];
            gap = gap << 7 | (byte & 127);
            if (byte < 128) {
                id += gap;
                gap = 0;
                count += id >= low && id < high;
            }
        }
        counts[list] = count;
    }
}

int main() {
    auto length = [](int list) {
        float u = mix(list) * 0x1p-32f;
        return SHORTEST + int(600 * u * u * u);
    };
    std::vector<int> offsets(LISTS + 1), longest_first(LISTS);
    for (int list = 0; list < LISTS; list++) offsets[list + 1] = offsets[list] + length(list);
    std::iota(longest_first.begin(), longest_first.end(), 0);
    std::stable_sort(longest_first.begin(), longest_first.end(), [size = offsets.data()](int a, int b) {
        return size[a + 1] - size[a] > size[b + 1] - size[b];
    });
    auto bytes = input<unsigned char>(offsets[LISTS], 144);
    auto starts = input_from<int>(LISTS + 1, [&](int i) { return offsets[i]; });
    auto as_stored = input_from<int>(LISTS, [](int i) { return i; });
    auto by_length = input_from<int>(LISTS, [&](int i) { return longest_first[i]; });
    auto counts = output<int>(LISTS);
    combinations<2>({"divergence", "fewer-warps"}, EACH {
        MASK;
        int blocks = SMS * (FIXED(1) ? 3 : 8);
        auto order = FIXED(0) ? by_length : as_stored;
        measure(name, posting_ranges<F>, blocks, BLOCK, 0, bytes, starts, order, 500u, 50000u, counts);
    });
}
