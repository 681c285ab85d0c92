// Cholesky factors of 48x48 matrices, a block to each: columns of an unpadded tile, and three barriers for every pivot.
#include "fixes.cuh"
constexpr int MATRICES = 8192, M = 48, SLICES = 4, BLOCK = M * SLICES;
template <int F> __global__ void batched_cholesky(const float* __restrict__ matrices, float ridge, float* __restrict__ factors) {
    __shared__ float a[M][M + FIXED(0)];
    int own = threadIdx.x % M, slice = threadIdx.x / M, base = blockIdx.x * M * M;
    for (int r = slice; r < M; r += SLICES) a[r][own] = matrices[base + r * M + own] + (r == own ? ridge : 0);
    __syncthreads();
    for (int p = 0; p < M; p++) {
        if constexpr (!FIXED(1)) {
            if (threadIdx.x == 0) a[p][p] = sqrtf(a[p][p]);
            __syncthreads();
            if (slice == 0 && own > p) a[own][p] = __fdividef(a[own][p], a[p][p]);
            __syncthreads();
        }
        if (own > p) {
            // With one barrier, columns stay unscaled until they are written out.
            float factor = FIXED(1) ? __fdividef(a[own][p], a[p][p]) : a[own][p];
            for (int c = p + 1 + slice; c <= own; c += SLICES) a[own][c] -= factor * a[c][p];
        }
        __syncthreads();
    }
    float scale = FIXED(1) ? rsqrtf(a[own][own]) : 1;
    for (int r = slice; r < M; r += SLICES) factors[base + r * M + own] = own <= r ? a[r][own] * scale : 0;
}
int main() {
    auto matrices = input(MATRICES * M * M), factors = output(MATRICES * M * M);
    combinations<2>({"bank-conflicts", "barriers"}, EACH { MASK; measure(name, batched_cholesky<F>, MATRICES, BLOCK, 0, matrices, float(M), factors); });
}
