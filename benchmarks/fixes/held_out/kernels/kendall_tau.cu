// Counts concordant pairs for Kendall's tau: partners come from global memory, and every thread adds to the total.
#include "fixes.cuh"
constexpr int SERIES = 32, N = 4096, CHUNK = 512, BLOCK = 256;

// A block compares BLOCK observations of one series with CHUNK others, so each pair is met twice.
template <int F> __global__ void kendall_tau(const float* xs, const float* ys, float* concordant) {
    __shared__ float2 tile[CHUNK];
    const float *x = xs + blockIdx.z * N, *y = ys + blockIdx.z * N;
    int first = blockIdx.y * CHUNK;
    if constexpr (FIXED(0)) {
        for (int j = threadIdx.x; j < CHUNK; j += BLOCK) tile[j] = {x[first + j], y[first + j]};
        __syncthreads();
    }
    float2 own = {x[THREAD], y[THREAD]};
    int count = 0;
    for (int j = 0; j < CHUNK; j++) {
        float2 other = FIXED(0) ? tile[j] : float2{x[first + j], y[first + j]};
        count += (own.x - other.x) * (own.y - other.y) > 0;
    }
    float pairs = 0.5f * count;
    if constexpr (FIXED(1)) {
        pairs = block_sum(pairs);
        if (threadIdx.x == 0) atomicAdd(&concordant[blockIdx.z], pairs);
    } else {
        atomicAdd(&concordant[blockIdx.z], pairs);
    }
}

int main() {
    auto xs = input(SERIES * N), ys = input(SERIES * N), concordant = output(SERIES);
    combinations<2>({"reuse", "atomics"}, EACH {
        MASK;
        measure(name, kendall_tau<F>, dim3(N / BLOCK, N / CHUNK, SERIES), BLOCK, 0, xs, ys, concordant);
    });
}
