// Floyd-Warshall on small graphs, a row a thread: the way to the pivot read again for each column, and unpadded rows.
#include "fixes.cuh"
constexpr int GRAPHS = 4096, V = 32, WARPS = 4;
template <int F> __global__ void shortest_paths(const float* lengths, float* distances) {
    __shared__ float tiles[WARPS][V][V + FIXED(1)];
    auto& d = tiles[threadIdx.x / 32];
    int lane = threadIdx.x % 32, first = THREAD / 32 * V * V;
    for (int i = 0; i < V; i++) d[i][lane] = i == lane ? 0 : lengths[first + i * V + lane];
    __syncwarp();
#pragma unroll 1
    for (int pivot = 0; pivot < V; pivot++) {
        if (lane != pivot) {
            float to_pivot = d[lane][pivot];
            for (int j = 0; j < V; j++)
                d[lane][j] = fminf(d[lane][j], (FIXED(0) ? to_pivot : d[lane][pivot]) + d[pivot][j]);
        }
        __syncwarp();
    }
    for (int i = 0; i < V; i++) distances[first + i * V + lane] = d[i][lane];
}
int main() {
    auto lengths = input(GRAPHS * V * V), distances = output(GRAPHS * V * V);
    combinations<2>({"reuse", "bank-conflicts"}, EACH {
        MASK;
        measure(name, shortest_paths<F>, GRAPHS / WARPS, 32 * WARPS, 0, lengths, distances);
    });
}
