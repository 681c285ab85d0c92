// Sums a range scan into voxels to thin it: a thread takes 8 consecutive points, and makes four atomics for each.
#include "fixes.cuh"
constexpr int COLUMNS = 4096, ROWS = 2048, POINTS = COLUMNS * ROWS, PER = 8, BLOCK = 256;
constexpr int SIDE = 512, LAYERS = 8;

template <int F> __global__ void voxel_centroids(const float4* __restrict__ points, float4* voxels) {
    for (int k = 0; k < PER; k++) {
        float4 p = points[FIXED(0) ? (blockIdx.x * PER + k) * BLOCK + threadIdx.x : THREAD * PER + k];
        auto cell = [](float position, int cells) { return min(max(int(position * cells), 0), cells - 1); };
        float4* voxel = voxels + (cell(p.z, LAYERS) * SIDE + cell(p.y, SIDE)) * SIDE + cell(p.x, SIDE);
        if constexpr (FIXED(1)) {
            atomicAdd(voxel, make_float4(p.x, p.y, p.z, 1));
        } else {
            atomicAdd(&voxel->x, p.x);
            atomicAdd(&voxel->y, p.y);
            atomicAdd(&voxel->z, p.z);
            atomicAdd(&voxel->w, 1.f);
        }
    }
}

int main() {
    // A rough saddle, scanned row by row.
    auto points = input_from<float4>(POINTS, [](unsigned i) {
        unsigned noise = mix(i);
        float x = float(i % COLUMNS + noise % 8) / COLUMNS, y = float(i / COLUMNS + noise / 8 % 4) / ROWS;
        return make_float4(x, y, 0.45f + 1.6f * (x - 0.5f) * (y - 0.5f) + noise / 32 % 256 / 2560.f, 0);
    });
    auto voxels = (float4*)output(SIDE * SIDE * LAYERS * 4);
    combinations<2>({"coalesce", "atomics"}, EACH { MASK;
        measure(name, voxel_centroids<F>, POINTS / PER / BLOCK, BLOCK, 0, points, voxels); });
}
