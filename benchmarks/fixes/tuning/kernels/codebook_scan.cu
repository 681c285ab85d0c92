// Scores product-quantised vectors, a block to a query: the 48 KB distance tables of all the resident blocks compete for L1.
#include "fixes.cuh"
constexpr int QUERIES = SMS * 16, LISTS = 256, VECTORS = 3072, PARTS = 48, WORDS = PARTS / 4, BLOCK = 256;
template <int F> __global__ void __launch_bounds__(BLOCK, 8)
codebook_scan(const float* __restrict__ tables, const int* __restrict__ probed, const unsigned* __restrict__ codes, float* __restrict__ distances) {
    for (int query = blockIdx.x; query < QUERIES; query += gridDim.x) {
        const float* table = tables + query * PARTS * 256;
        const unsigned* list = codes + probed[query] * WORDS * VECTORS;
        for (int v = threadIdx.x; v < VECTORS; v += BLOCK) {
            float distance = 0;
#pragma unroll 4
            for (int word = 0; word < WORDS; word++) {
                unsigned four = list[word * VECTORS + v];
                for (int b = 0; b < 4; b++) distance += table[(word * 4 + b) * 256 + (four >> 8 * b & 255)];
            }
            distances[query * VECTORS + v] = distance;
        }
    }
}
int main() {
    auto tables = input(QUERIES * PARTS * 256), distances = output(QUERIES * VECTORS);
    auto probed = input<int>(QUERIES, LISTS);
    auto codes = (unsigned*)input<unsigned char>(LISTS * VECTORS * PARTS, 256);
    combinations<1>({"fewer-warps"}, EACH { MASK; measure(name, codebook_scan<F>, SMS * (FIXED(0) ? 4 : 8), BLOCK, 0, tables, probed, codes, distances); });
}
