// Keys planar 8-bit video over a background: a thread loads one byte of each plane, and the literals are doubles.
#include "fixes.cuh"
constexpr int N = 3840 * 2160 * 4, BLOCK = 256;
template <int COUNT> struct alignas(COUNT) Samples { unsigned char at[COUNT]; };

template <int F>
__global__ void chroma_key(const unsigned char* __restrict__ front, const unsigned char* __restrict__ back,
                           float2 key, unsigned char* __restrict__ out) {
    using R = Real<FIXED(1)>;
    constexpr int PER = FIXED(0) ? 4 : 1;
    using Pack = Samples<PER>;
    Pack f[3], b[3], mixed[3];
#pragma unroll
    for (int plane = 0; plane < 3; plane++) {
        f[plane] = ((const Pack*)(front + plane * N))[THREAD];
        b[plane] = ((const Pack*)(back + plane * N))[THREAD];
    }
#pragma unroll
    for (int k = 0; k < PER; k++) {
        float du = f[1].at[k] - key.x, dv = f[2].at[k] - key.y;
        float t = __saturatef((du * du + dv * dv) * R(0.0002) - R(0.15));
        float alpha = t * t * (R(3.0) - R(2.0) * t);
#pragma unroll
        for (int plane = 0; plane < 3; plane++)
            mixed[plane].at[k] = alpha * f[plane].at[k] + (R(1.0) - alpha) * b[plane].at[k] + R(0.5);
    }
#pragma unroll
    for (int plane = 0; plane < 3; plane++) ((Pack*)(out + plane * N))[THREAD] = mixed[plane];
}

int main() {
    auto front = input<unsigned char>(3 * N, 256), back = input<unsigned char>(3 * N, 256);
    auto out = output<unsigned char>(3 * N);
    combinations<2>({"wider-loads", "precision"}, EACH { MASK;
        measure(name, chroma_key<F>, N / BLOCK / (FIXED(0) ? 4 : 1), BLOCK, 0, front, back, make_float2(54, 34), out);
    });
}
