// Rotary position embedding of bfloat16 queries: powf and sincosf for every pair, and two bytes a load.
#include "fixes.cuh"
#include <cuda_bf16.h>
constexpr int TOKENS = 12288, HEADS = 32, HALF = 64, CONTEXT = 2048;
template <int WIDTH> struct alignas(2 * WIDTH) Pack { __nv_bfloat16 v[WIDTH]; };
template <int F> __global__ void rotary_embedding(const __nv_bfloat16* __restrict__ in, const int* __restrict__ positions, float base,
                                                  __nv_bfloat16* __restrict__ out) {
    constexpr int WIDTH = FIXED(1) ? 4 : 1;
    using P = Pack<WIDTH>;
    unsigned pair = THREAD * WIDTH, head = pair / HALF, d = pair % HALF, at = head * 2 * HALF + d;
    float position = positions[head / HEADS];
    P low = *(const P*)&in[at], high = *(const P*)&in[at + HALF];
#pragma unroll
    for (int k = 0; k < WIDTH; k++) {
        float exponent = (d + k) * (-1.f / HALF), sine, cosine, a = low.v[k], b = high.v[k];
        if (FIXED(0)) __sincosf(position * __powf(base, exponent), &sine, &cosine);
        else sincosf(position * powf(base, exponent), &sine, &cosine);
        low.v[k] = a * cosine - b * sine, high.v[k] = a * sine + b * cosine;
    }
    *(P*)&out[at] = low, *(P*)&out[at + HALF] = high;
}
int main() {
    constexpr int PAIRS = TOKENS * HEADS * HALF;
    auto in = input<__nv_bfloat16>(2 * PAIRS), out = output<__nv_bfloat16>(2 * PAIRS);
    auto positions = input_from<int>(TOKENS, [](int token) { return token % CONTEXT; });
    combinations<2>({"fast-math", "wider-loads"}, EACH {
        MASK;
        measure(name, rotary_embedding<F>, PAIRS / (FIXED(1) ? 1024 : 256), 256, 0, in, positions, 10000.f, out);
    });
}
