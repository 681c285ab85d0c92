// Sums an audio frame's residuals under five fixed predictors: runs that share banks, and a barrier at each halving.
#include "fixes.cuh"
constexpr int FRAMES = 12288, BLOCK = 256, RUN = 16, SAMPLES = BLOCK * RUN, ORDERS = 5;
template <int F> __global__ void predictor_costs(const short* audio, int* costs) {
    __shared__ int frame[SAMPLES + FIXED(0) * SAMPLES / 32], partial[ORDERS][BLOCK];
    auto at = [&](int i) -> int& { return frame[FIXED(0) ? i + (i >> 5) : i]; };
    int t = threadIdx.x, cost[ORDERS] = {}, previous[ORDERS] = {};
#pragma unroll
    for (int k = 0; k < RUN; k++) at(k * BLOCK + t) = audio[blockIdx.x * SAMPLES + k * BLOCK + t];
    __syncthreads();
#pragma unroll
    for (int k = 1 - ORDERS; k < RUN; k++) {
        int residual = at(max(t * RUN + k, 0));
#pragma unroll
        for (int order = 0; order < ORDERS; order++) {
            if (k >= 0) cost[order] += abs(residual);
            int difference = residual - previous[order];
            previous[order] = residual;
            residual = difference;
        }
    }
    if constexpr (FIXED(1)) {
        for (int order = 0; order < ORDERS; order++) {
            int sum = __reduce_add_sync(~0u, cost[order]);
            if (t % 32 == 0) partial[order][t / 32] = sum;
        }
        __syncthreads();
        if (t < ORDERS)
            for (int warp = 1; warp < BLOCK / 32; warp++) partial[t][0] += partial[t][warp];
    } else {
        for (int order = 0; order < ORDERS; order++) partial[order][t] = cost[order];
        __syncthreads();
        for (int half = BLOCK / 2; half; half /= 2) {
            if (t < half)
                for (int order = 0; order < ORDERS; order++) partial[order][t] += partial[order][t + half];
            __syncthreads();
        }
    }
    if (t < ORDERS) costs[blockIdx.x * ORDERS + t] = partial[t][0];
}
int main() {
    auto audio = input<short>(FRAMES * SAMPLES, 4096);
    auto costs = output<int>(FRAMES * ORDERS);
    combinations<2>({"bank-conflicts", "barriers"}, EACH {
        MASK;
        measure(name, predictor_costs<F>, FRAMES, BLOCK, 0, audio, costs);
    });
}
