// City-block distance fields of 64x64 glyphs: the tile is unpadded, and there are two tiles where one would do.
#include "fixes.cuh"
constexpr int GLYPHS = 8192, SIDE = 64;
constexpr float FAR = 2 * SIDE;

// A thread sweeps one row there and back, and then one column.
template <int F> __global__ void glyph_distances(const unsigned char* __restrict__ coverage, float* __restrict__ out) {
    __shared__ float tiles[FIXED(1) ? 1 : 2][SIDE][FIXED(0) ? SIDE + 1 : SIDE];
    auto &seeds = tiles[0], &field = tiles[FIXED(1) ? 0 : 1];
    int t = threadIdx.x, first = blockIdx.x * SIDE * SIDE;
#pragma unroll 16
    for (int y = 0; y < SIDE; y++) seeds[y][t] = coverage[first + y * SIDE + t] >= 248 ? 0 : FAR;
    __syncthreads();
    float distance = FAR;
#pragma unroll 8
    for (int x = 0; x < SIDE; x++) field[t][x] = distance = fminf(distance + 1, seeds[t][x]);
#pragma unroll 8
    for (int x = SIDE - 1; x >= 0; x--) field[t][x] = distance = fminf(distance + 1, field[t][x]);
    __syncthreads();
    distance = FAR;
#pragma unroll 8
    for (int y = 0; y < SIDE; y++) field[y][t] = distance = fminf(distance + 1, field[y][t]);
#pragma unroll 8
    for (int y = SIDE - 1; y >= 0; y--) out[first + y * SIDE + t] = distance = fminf(distance + 1, field[y][t]);
}

int main() {
    auto coverage = input<unsigned char>(GLYPHS * SIDE * SIDE, 256);
    auto out = output(GLYPHS * SIDE * SIDE);
    combinations<2>({"bank-conflicts", "less-shared-memory"}, EACH { MASK;
        measure(name, glyph_distances<F>, GLYPHS, SIDE, 0, coverage, out); });
}
