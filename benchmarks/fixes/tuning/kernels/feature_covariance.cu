// Second moments of 256 half-precision features over many samples: scalar multiply-adds, and a block to each of only 64 tiles.
#include "fixes.cuh"
#include <mma.h>
using namespace nvcuda;
constexpr int SAMPLES = 49152, FEATURES = 256, TILE = 32, BATCH = 64, PITCH = TILE + 8;
template <int F> __global__ void feature_covariance(const __half* __restrict__ data, float* moments) {
    __shared__ alignas(32) __half strips[2][BATCH][PITCH];
    __shared__ alignas(32) float result[TILE][TILE + 4];
    int t = threadIdx.x, warp = t / 32, top = blockIdx.y * TILE, left = blockIdx.x * TILE, share = SAMPLES / gridDim.z;
    int row = t / 8 * 2, column = t % 8 * 4;
    float sums[2][4] = {};
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> quarter;
    wmma::fill_fragment(quarter, 0.f);
    for (int first = blockIdx.z * share; first < (blockIdx.z + 1) * share; first += BATCH) {
#pragma unroll
        for (int n = 0; n < 4; n++) {
            int sample = n / 2 * 32 + t / 4, feature = t % 4 * 8;
            *(uint4*)&strips[n % 2][sample][feature] = *(const uint4*)&data[(first + sample) * FEATURES + (n % 2 ? left : top) + feature];
        }
        __syncthreads();
        if constexpr (FIXED(0)) {
            for (int s = 0; s < BATCH; s += 16) {
                wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::col_major> a;
                wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> b;
                wmma::load_matrix_sync(a, &strips[0][s][warp / 2 * 16], PITCH);
                wmma::load_matrix_sync(b, &strips[1][s][warp % 2 * 16], PITCH);
                wmma::mma_sync(quarter, a, b, quarter);
            }
        } else {
#pragma unroll 8
            for (int s = 0; s < BATCH; s++)
                for (int i = 0; i < 2; i++)
                    for (int j = 0; j < 4; j++) sums[i][j] += float(strips[0][s][row + i]) * float(strips[1][s][column + j]);
        }
        __syncthreads();
    }
    if constexpr (FIXED(0)) wmma::store_matrix_sync(&result[warp / 2 * 16][warp % 2 * 16], quarter, TILE + 4, wmma::mem_row_major);
    else
        for (int k = 0; k < 8; k++) result[row + k / 4][column + k % 4] = sums[k / 4][k % 4];
    __syncthreads();
    for (int r = warp; r < TILE; r += 4) {
        float *to = &moments[(top + r) * FEATURES + left + t % 32], moment = result[r][t % 32] * (1.f / SAMPLES);
        if (FIXED(1)) atomicAdd(to, moment);
        else *to = moment;
    }
}
int main() {
    auto data = input<__half>(SAMPLES * FEATURES);
    auto moments = output(FEATURES * FEATURES);
    combinations<2>({"tensor-cores", "more-blocks"}, EACH {
        MASK;
        measure(name, feature_covariance<F>, dim3(FEATURES / TILE, FEATURES / TILE, FIXED(1) ? 16 : 1), 128, 0, data, moments);
    });
}
