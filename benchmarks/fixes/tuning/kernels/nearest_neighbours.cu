// Mean distance to the eight nearest points: an insertion list indexed by the data, 80 blocks, and two barriers every 32 points.
#include "fixes.cuh"
constexpr int QUERIES = 20480, POINTS = 16384, K = 8, BLOCK = 256;
template <int F> __global__ void nearest_neighbours(const float4* __restrict__ queries, const float4* __restrict__ points, float* __restrict__ means) {
    constexpr int LANES = FIXED(1) ? 8 : 1, TILE = FIXED(2) ? 512 : 32;
    __shared__ float4 tile[TILE];
    int query = THREAD / LANES, lane = threadIdx.x % LANES;
    float4 q = queries[query];
    float nearest[K], farthest = 1e30f;
    for (float& d : nearest) d = farthest;
    for (int first = 0; first < POINTS; first += TILE) {
        for (int i = 0; i < TILE; i += BLOCK)
            if (i + threadIdx.x < TILE) tile[i + threadIdx.x] = points[first + i + threadIdx.x];
        __syncthreads();
#pragma unroll 4
        for (int i = 0; i < TILE / LANES; i++) {
            float4 p = tile[i * LANES + lane];
            float d = (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) + (p.z - q.z) * (p.z - q.z);
            if (d >= farthest) continue;
            if constexpr (FIXED(0)) {
#pragma unroll
                for (int k = K - 1; k > 0; k--) nearest[k] = fminf(nearest[k], fmaxf(nearest[k - 1], d));
                nearest[0] = fminf(nearest[0], d);
            } else {
                int k = K - 1;
#pragma unroll 1
                for (; k > 0 && nearest[k - 1] > d; k--) nearest[k] = nearest[k - 1];
                nearest[k] = d;
            }
            farthest = nearest[K - 1];
        }
        __syncthreads();
    }
    // The lanes of a query merge their lists: a distance counts if fewer than K are smaller.
    int rank[K] = {};
#pragma unroll 1
    for (int step = 1; step < LANES; step++)
#pragma unroll
        for (int j = 0; j < K; j++) {
            float other = __shfl_xor_sync(~0u, nearest[j], step);
            for (int k = 0; k < K; k++) rank[k] += other < nearest[k];
        }
    float sum = 0;
#pragma unroll
    for (int k = 0; k < K; k++) sum += rank[k] + k < K ? sqrtf(nearest[k]) : 0;
    for (int step = 1; step < LANES; step *= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (lane == 0) means[query] = sum / K;
}
int main() {
    auto queries = (float4*)input(QUERIES * 4), points = (float4*)input(POINTS * 4);
    auto means = output(QUERIES);
    combinations<3>({"local-memory", "more-blocks", "barriers"}, EACH {
        MASK;
        measure(name, nearest_neighbours<F>, QUERIES * (FIXED(1) ? 8 : 1) / BLOCK, BLOCK, 0, queries, points, means);
    });
}
