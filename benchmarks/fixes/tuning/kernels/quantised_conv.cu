// A three-tap int8 convolution over 64 channels: dp4a for the products, tiles staged a word at a time, and unpadded rows.
#include "fixes.cuh"
constexpr int STEPS = 3 << 19, CHANNELS = 64, WORDS = CHANNELS / 4, TAPS = 3, SPAN = 256, BLOCK = 256;
__device__ void multiply_tiles(int (&c)[4], int a0, int a1, int a2, int a3, int b0, int b1) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]) : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}
template <class Chunk, int PITCH> __device__ void stage(int (*tile)[PITCH], const int* from, int rows) {
    constexpr unsigned WIDTH = sizeof(Chunk) / 4;
    for (unsigned i = threadIdx.x * WIDTH; i < rows * WORDS; i += BLOCK * WIDTH) *(Chunk*)&tile[i / WORDS][i % WORDS] = *(const Chunk*)&from[i];
}
// The filters are packed in the order that leaves each thread with 16 adjacent output channels.
template <int F> __global__ void __launch_bounds__(BLOCK, 2)
quantised_conv(const int* __restrict__ in, const int* __restrict__ filters, int shift, uint4* __restrict__ out) {
    using Chunk = std::conditional_t<FIXED(1), int4, int>;
    constexpr int PITCH = WORDS + 4 * FIXED(2);
    __shared__ alignas(16) int x[SPAN + TAPS - 1][PITCH], w[TAPS * CHANNELS][PITCH];
    stage<Chunk>(x, in + blockIdx.x * SPAN * WORDS, SPAN + TAPS - 1);
    stage<Chunk>(w, filters, TAPS * CHANNELS);
    __syncthreads();
    int group = threadIdx.x % 32 / 4, member = threadIdx.x % 4, top = threadIdx.x / 32 * 32 + group;
    int sums[2][8][4] = {};
#pragma unroll 1
    for (int tap = 0; tap < TAPS; tap++) {
#pragma unroll 2
        for (int k = 0; k < WORDS; k += FIXED(0) ? 8 : 1) {
#pragma unroll
            for (int tile = 0; tile < 16; tile++) {
                int m = tile % 2, n = tile / 2, row = top + m * 16 + tap, filter = tap * CHANNELS + n * 8, word = k + member;
                if constexpr (FIXED(0))
                    multiply_tiles(sums[m][n], x[row][word], x[row + 8][word], x[row][word + 4], x[row + 8][word + 4],
                                   w[filter + group][word], w[filter + group][word + 4]);
                else
                    for (int e = 0; e < 4; e++) sums[m][n][e] = __dp4a(x[row + e / 2 * 8][k], w[filter + member * 2 + e % 2][k], sums[m][n][e]);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < 4; r++) {
        unsigned packed[4] = {};
#pragma unroll
        for (int c = 0; c < 16; c++) packed[c / 4] |= min(max(sums[r / 2][c / 2][r % 2 * 2 + c % 2] >> shift, 0), 127) << c % 4 * 8;
        out[(blockIdx.x * SPAN + top + r * 8) * 4 + member] = {packed[0], packed[1], packed[2], packed[3]};
    }
}
int main() {
    auto in = (int*)input<unsigned char>((STEPS + TAPS - 1) * CHANNELS, 256), filters = (int*)input<unsigned char>(TAPS * CHANNELS * CHANNELS, 256);
    auto out = (uint4*)output<unsigned char>(STEPS * CHANNELS);
    combinations<3>({"tensor-cores", "wider-loads", "bank-conflicts"}, EACH {
        MASK;
        measure(name, quantised_conv<F>, STEPS / SPAN, BLOCK, 0, in, filters, 11, out);
    });
}
