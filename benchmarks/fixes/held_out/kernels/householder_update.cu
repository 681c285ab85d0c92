// Applies a Householder reflection to a matrix: it is stored by columns, and one thread a column makes 48 blocks.
#include "fixes.cuh"
constexpr int ROWS = 1000, COLUMNS = 12288, BLOCK = 256;
template <int F> constexpr int SLICES = FIXED(1) ? 8 : 1;  // threads that share a column

template <int F> __global__ void householder_update(float* __restrict__ a, const float* __restrict__ v, float tau) {
    constexpr int WIDTH = BLOCK / SLICES<F>;
    int slice = FIXED(1) ? threadIdx.x / WIDTH : 0, place = threadIdx.x % WIDTH, column = blockIdx.x * WIDTH + place;
    auto at = [&](int row) { return FIXED(0) ? row * COLUMNS + column : column * ROWS + row; };
    float dot = 0;
    for (int row = slice; row < ROWS; row += SLICES<F>) dot += v[row] * a[at(row)];
    if constexpr (FIXED(1)) {
        __shared__ float partial[SLICES<F>][WIDTH];
        partial[slice][place] = dot;
        __syncthreads();
        dot = 0;
        for (int s = 0; s < SLICES<F>; s++) dot += partial[s][place];
    }
    for (int row = slice; row < ROWS; row += SLICES<F>) a[at(row)] -= tau * dot * v[row];
}

int main() {
    auto a = updated(ROWS * COLUMNS), v = input(ROWS);
    float tau = 6.f / ROWS;  // 2 over the expected squared length of v
    combinations<2>({"coalesce", "more-blocks"}, EACH {
        MASK;
        measure(name, householder_update<F>, COLUMNS * SLICES<F> / BLOCK, BLOCK, 0, a, v, tau);
    });
}
