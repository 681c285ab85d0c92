// Inverts regularised 8x8 matrices by Gauss-Jordan elimination: registers are uncapped, and each matrix is contiguous.
#include "fixes.cuh"
constexpr int MATRICES = 400000, D = 8, BLOCK = 128;

// The ridge makes every matrix diagonally dominant, so no pivot is searched for.
template <int F>
__global__ void __launch_bounds__(BLOCK, FIXED(0) ? 7 : 1) ridge_inverses(const float* in, float ridge, float* out) {
    auto at = [](int k) { return FIXED(1) ? k * MATRICES + THREAD : THREAD * D * D + k; };
    float a[D][D];
#pragma unroll
    for (int k = 0; k < D * D; k++) a[k / D][k % D] = in[at(k)];
#pragma unroll
    for (int p = 0; p < D; p++) a[p][p] += ridge;
#pragma unroll
    for (int p = 0; p < D; p++) {
        float reciprocal = 1 / a[p][p];
        a[p][p] = 1;
        for (int c = 0; c < D; c++) a[p][c] *= reciprocal;
#pragma unroll
        for (int r = 0; r < D; r++) {
            if (r == p) continue;
            float factor = a[r][p];
            a[r][p] = 0;
            for (int c = 0; c < D; c++) a[r][c] -= factor * a[p][c];
        }
    }
#pragma unroll
    for (int k = 0; k < D * D; k++) out[at(k)] = a[k / D][k % D];
}

int main() {
    auto in = input(MATRICES * D * D), out = output(MATRICES * D * D);
    combinations<2>({"register-cap", "coalesce"}, EACH {
        MASK;
        measure(name, ridge_inverses<F>, MATRICES / BLOCK, BLOCK, 0, in, float(D), out);
    });
}
