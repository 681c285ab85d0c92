// Counts the alleles that each pair of people share, from 8-bit genotypes: dp4a arithmetic, and only 100 tiles.
#include "fixes.cuh"
#include <mma.h>
using namespace nvcuda;
constexpr int PEOPLE = 640, MARKERS = 1 << 16, T = 64, SLABS = 8;
template <int F> __global__ void kinship_matrix(const signed char* genotypes, int* kinship) {
    // A slab holds 16 markers of each of a tile's people.
    __shared__ alignas(32) int4 rows[SLABS][T + 2], columns[SLABS][T + 2];
    __shared__ alignas(32) int result[T][T];
    int t = threadIdx.x, top = blockIdx.y * T, left = blockIdx.x * T, y = t / 64 * 16, x = t / 32 % 2 * 32;
    int count = MARKERS / gridDim.z, first = blockIdx.z * count, sum[4][4] = {};
    wmma::fragment<wmma::accumulator, 16, 16, 16, int> tiles[2];
    for (auto& tile : tiles) wmma::fill_fragment(tile, 0);
    for (int marker = first; marker < first + count; marker += 16 * SLABS) {
        for (int k = 0; k < 2; k++) {
            int person = k * 32 + t / SLABS, slab = t % SLABS;
            rows[slab][person] = *(const int4*)&genotypes[(top + person) * MARKERS + marker + 16 * slab];
            columns[slab][person] = *(const int4*)&genotypes[(left + person) * MARKERS + marker + 16 * slab];
        }
        __syncthreads();
        for (int slab = 0; slab < SLABS; slab++) {
            if constexpr (FIXED(0)) {
                wmma::fragment<wmma::matrix_a, 16, 16, 16, signed char, wmma::row_major> a;
                wmma::fragment<wmma::matrix_b, 16, 16, 16, signed char, wmma::col_major> b;
                wmma::load_matrix_sync(a, (const signed char*)&rows[slab][y], 16);
                for (int j = 0; j < 2; j++) {
                    wmma::load_matrix_sync(b, (const signed char*)&columns[slab][x + 16 * j], 16);
                    wmma::mma_sync(tiles[j], a, b, tiles[j]);
                }
            } else {
#pragma unroll
                for (int k = 0; k < 16; k++) {
                    int4 a = rows[slab][k / 4 * 16 + t / 16], b = columns[slab][k % 4 * 16 + t % 16];
                    int& s = sum[k / 4][k % 4];
                    s = __dp4a(a.x, b.x, __dp4a(a.y, b.y, __dp4a(a.z, b.z, __dp4a(a.w, b.w, s))));
                }
            }
        }
        __syncthreads();
    }
    if constexpr (FIXED(0)) {
        for (int j = 0; j < 2; j++) wmma::store_matrix_sync(&result[y][x + 16 * j], tiles[j], T, wmma::mem_row_major);
    } else {
#pragma unroll
        for (int k = 0; k < 16; k++) result[k / 4 * 16 + t / 16][k % 4 * 16 + t % 16] = sum[k / 4][k % 4];
    }
    __syncthreads();
    for (int k = t; k < T * T; k += 256) {
        int* to = &kinship[(top + k / T) * PEOPLE + left + k % T];
        if (FIXED(1)) atomicAdd(to, result[k / T][k % T]);
        else *to = result[k / T][k % T];
    }
}
int main() {
    auto genotypes = input<signed char>(PEOPLE * MARKERS, 3);
    auto kinship = output<int>(PEOPLE * PEOPLE);
    combinations<2>({"tensor-cores", "more-blocks"}, EACH {
        MASK;
        measure(name, kinship_matrix<F>, dim3(PEOPLE / T, PEOPLE / T, FIXED(1) ? 16 : 1), 256, 0, genotypes, kinship);
    });
}
