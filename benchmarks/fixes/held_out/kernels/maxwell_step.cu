// Advances the magnetic field on a Yee grid: a warp runs across the rows, and a block is a single warp.
#include "fixes.cuh"
constexpr int SIDE = 192, CELLS = SIDE * SIDE * SIDE;

template <int F> __global__ void maxwell_step(const float* __restrict__ e, float courant, float* __restrict__ h) {
    int along = blockIdx.x * blockDim.x + threadIdx.x, across = blockIdx.y * blockDim.y + threadIdx.y;
    int x = blockIdx.z, y = FIXED(0) ? across : along, z = FIXED(0) ? along : across;
    if (x >= SIDE - 1 || y >= SIDE - 1 || z >= SIDE - 1) return;
    constexpr int DX = SIDE * SIDE, DY = SIDE, DZ = 1;
    const float *ex = e, *ey = e + CELLS, *ez = e + 2 * CELLS;
    int i = x * DX + y * DY + z * DZ;
    h[i] -= courant * ((ez[i + DY] - ez[i]) - (ey[i + DZ] - ey[i]));
    h[CELLS + i] -= courant * ((ex[i + DZ] - ex[i]) - (ez[i + DX] - ez[i]));
    h[2 * CELLS + i] -= courant * ((ey[i + DX] - ey[i]) - (ex[i + DY] - ex[i]));
}

int main() {
    auto e = input(3 * CELLS), h = updated(3 * CELLS);
    combinations<2>({"coalesce", "block-size"}, EACH { MASK; int rows = FIXED(1) ? 8 : 1;
        measure(name, maxwell_step<F>, dim3(SIDE / 32, SIDE / rows, SIDE), dim3(32, rows), 0, e, 0.5f, h); });
}
