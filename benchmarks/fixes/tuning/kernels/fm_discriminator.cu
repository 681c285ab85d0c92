// Demodulates FM from 8-bit I/Q samples: constants written as doubles, and one two-byte sample a thread.
#include "fixes.cuh"
constexpr int N = 1 << 25;
template <class R> __device__ float phase_step(uchar2 before, uchar2 now) {
    float i0 = (before.x - R(127.5)) * R(1 / 127.5), q0 = (before.y - R(127.5)) * R(1 / 127.5);
    float i1 = (now.x - R(127.5)) * R(1 / 127.5), q1 = (now.y - R(127.5)) * R(1 / 127.5);
    return atan2f(q1 * i0 - i1 * q0, i1 * i0 + q1 * q0) * R(0.5092958179);
}
template <int F> __global__ void fm_discriminator(const uchar2* iq, float* audio) {
    using R = Real<FIXED(0)>;
    if constexpr (FIXED(1)) {
        struct alignas(8) Four { uchar2 at[4]; };
        uint2 bits = ((const uint2*)iq)[THREAD];
        uchar2 before = iq[max(4 * THREAD - 1, 0)];
        Four s;
        memcpy(&s, &bits, sizeof s);
        ((float4*)audio)[THREAD] = {phase_step<R>(before, s.at[0]), phase_step<R>(s.at[0], s.at[1]),
                                    phase_step<R>(s.at[1], s.at[2]), phase_step<R>(s.at[2], s.at[3])};
    } else {
        audio[THREAD] = phase_step<R>(iq[max(THREAD - 1, 0)], iq[THREAD]);
    }
}
int main() {
    auto iq = (const uchar2*)input<unsigned char>(2 * N, 256);
    auto audio = output(N);
    combinations<2>({"precision", "wider-loads"}, EACH {
        MASK;
        measure(name, fm_discriminator<F>, N / 256 / (FIXED(1) ? 4 : 1), 256, 0, iq, audio);
    });
}
