// Goertzel filters for four call-progress tones, a thread to a frame: every warp that fits walks 32 lines, a sample a load.
#include "fixes.cuh"
constexpr int FRAMES = SMS * 2048, SAMPLES = 240, TONES = 4, BLOCK = 256;
struct Tones { float twice_cosine[TONES]; };
template <int F> __global__ void __launch_bounds__(BLOCK, 8) tone_detect(const float* __restrict__ audio, Tones tones, float* __restrict__ powers) {
    for (int frame = THREAD; frame < FRAMES; frame += THREADS) {
        const float* samples = audio + frame * SAMPLES;
        float last[TONES] = {}, earlier[TONES] = {};
        auto feed = [&](float sample) {
            for (int t = 0; t < TONES; t++) {
                float next = sample + tones.twice_cosine[t] * last[t] - earlier[t];
                earlier[t] = last[t], last[t] = next;
            }
        };
#pragma unroll 2
        for (int i = 0; i < SAMPLES; i += FIXED(1) ? 4 : 1) {
            if constexpr (FIXED(1)) {
                float4 four = *(const float4*)&samples[i];
                feed(four.x), feed(four.y), feed(four.z), feed(four.w);
            } else {
                feed(samples[i]);
            }
        }
        for (int t = 0; t < TONES; t++)
            powers[t * FRAMES + frame] = last[t] * last[t] + earlier[t] * (earlier[t] - tones.twice_cosine[t] * last[t]);
    }
}
int main() {
    auto audio = input(FRAMES * SAMPLES), powers = output(TONES * FRAMES);
    auto tune = [](float hertz) { return 2 * cosf(6.2831853f * hertz / 8000); };
    Tones tones{{tune(350), tune(440), tune(480), tune(620)}};
    combinations<2>({"fewer-warps", "wider-loads"}, EACH { MASK; measure(name, tone_detect<F>, SMS * (FIXED(0) ? 4 : 8), BLOCK, 0, audio, tones, powers); });
}
