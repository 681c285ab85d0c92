// Adds up the shares traded at each price of each stock: a global atomic for every trade, and a tick size in double.
#include "fixes.cuh"
constexpr int STOCKS = 384, TRADES = 1 << 16, LEVELS = 128, PER_BLOCK = 4096;
template <int F> __global__ void volume_profile(const float* prices, const int* sizes, const float* lows, int* volume) {
    using R = Real<FIXED(1)>;
    __shared__ int partial[LEVELS];
    int stock = blockIdx.y, first = stock * TRADES + blockIdx.x * PER_BLOCK;
    float low = lows[stock];
    if constexpr (FIXED(0)) {
        if (threadIdx.x < LEVELS) partial[threadIdx.x] = 0;
        __syncthreads();
    }
    for (int k = threadIdx.x; k < PER_BLOCK; k += blockDim.x) {
        int level = min(max(int((prices[first + k] - low) / R(0.01) + R(0.5)), 0), LEVELS - 1);
        if constexpr (FIXED(0)) atomicAdd(&partial[level], sizes[first + k]);
        else atomicAdd(&volume[stock * LEVELS + level], sizes[first + k]);
    }
    if constexpr (FIXED(0)) {
        __syncthreads();
        if (threadIdx.x < LEVELS) atomicAdd(&volume[stock * LEVELS + threadIdx.x], partial[threadIdx.x]);
    }
}
int main() {
    auto prices = input(STOCKS * TRADES);
    auto sizes = input<int>(STOCKS * TRADES, 500);
    auto lows = input_from<float>(STOCKS, [](size_t i) { return -0.01f * (i % 20); });
    auto volume = output<int>(STOCKS * LEVELS);
    combinations<2>({"atomics", "precision"}, EACH {
        MASK;
        measure(name, volume_profile<F>, dim3(TRADES / PER_BLOCK, STOCKS), 256, 0, prices, sizes, lows, volume);
    });
}
