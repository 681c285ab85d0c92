// Orthonormalises small bases: a barrier at each level of a sum, a tile sized for 64 vectors, and a double square root.
#include "fixes.cuh"
constexpr int BASES = 6144, LENGTH = 128, VECTORS = 12, MOST_VECTORS = 64;

template <int F> __device__ float sum_over_block(float v) {
    __shared__ float partial[LENGTH];
    int t = threadIdx.x;
    if constexpr (FIXED(0)) {
        v = warp_sum(v);
        if (t % 32 == 0) partial[t / 32] = v;
        __syncthreads();
        v = 0;
        for (int warp = 0; warp < LENGTH / 32; warp++) v += partial[warp];
    } else {
        partial[t] = v;
        __syncthreads();
        for (int half = LENGTH / 2; half; half /= 2) {
            if (t < half) partial[t] += partial[t + half];
            __syncthreads();
        }
        v = partial[0];
    }
    __syncthreads();
    return v;
}

// Modified Gram-Schmidt. A block takes a basis, and a thread takes one coordinate of all its vectors.
template <int F> __global__ void gram_schmidt(const float* in, int vectors, float* out) {
    __shared__ float tile[FIXED(1) ? VECTORS : MOST_VECTORS][LENGTH];
    int t = threadIdx.x, first = blockIdx.x * vectors * LENGTH + t;
    for (int j = 0; j < vectors; j++) tile[j][t] = in[first + j * LENGTH];
    for (int j = 0; j < vectors; j++) {
        float q = tile[j][t];
        q /= sqrt(sum_over_block<F>(q * q) + Real<FIXED(2)>(1e-12));
        out[first + j * LENGTH] = q;
        for (int k = j + 1; k < vectors; k++) {
            float v = tile[k][t];
            tile[k][t] = v - q * sum_over_block<F>(q * v);
        }
    }
}

int main() {
    auto in = input(BASES * VECTORS * LENGTH), out = output(BASES * VECTORS * LENGTH);
    combinations<3>({"barriers", "less-shared-memory", "precision"}, EACH {
        MASK;
        measure(name, gram_schmidt<F>, BASES, LENGTH, 0, in, VECTORS, out);
    });
}
