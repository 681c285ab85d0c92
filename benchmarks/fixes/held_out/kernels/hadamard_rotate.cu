// Walsh-Hadamard transform of activations: short butterflies share banks, and every stage ends in a block barrier.
#include "fixes.cuh"
constexpr int ROWS = 16384, WIDTH = 1024, BLOCK = WIDTH / 2;

template <int F> __global__ void hadamard_rotate(const float* in, float* out) {
    __shared__ float row[WIDTH];
    auto at = [&](int i) -> float& { return row[FIXED(0) ? i ^ (i >> 5 & 1) * 31 : i]; };
    int t = threadIdx.x, base = blockIdx.x * WIDTH;
    at(t) = in[base + t];
    at(t + BLOCK) = in[base + t + BLOCK];
    __syncthreads();
#pragma unroll
    for (int stride = 1; stride < WIDTH; stride *= 2) {
        int i = 2 * t - (t & (stride - 1));
        float low = at(i), high = at(i + stride);
        at(i) = low + high;
        at(i + stride) = low - high;
        // Up to a stride of 32, a warp stays within its own 64 elements.
        if (FIXED(1) && 2 * stride <= 32) __syncwarp();
        else __syncthreads();
    }
    float scale = rsqrtf(WIDTH);
    out[base + t] = at(t) * scale;
    out[base + t + BLOCK] = at(t + BLOCK) * scale;
}

int main() {
    auto in = input(ROWS * WIDTH), out = output(ROWS * WIDTH);
    combinations<2>({"bank-conflicts", "barriers"}, EACH {
        MASK;
        measure(name, hadamard_rotate<F>, ROWS, BLOCK, 0, in, out);
    });
}
