// Decodes a 16-state convolutional code, a frame a thread: metrics indexed through a table, and frames stored whole.
#include "fixes.cuh"
constexpr int FRAMES = 1 << 17, STEPS = 128, STATES = 16;
struct Trellis { int from[STATES][2]; };
__host__ __device__ constexpr int predecessor(int state, int branch) { return state / 2 + branch * STATES / 2; }
__device__ constexpr float level(int taps) { return 0x96696996u >> taps & 1 ? 1 : -1; }  // the parity of five bits
template <int F> __global__ void viterbi_decode(const float2* soft, unsigned* decoded, Trellis trellis) {
    float metric[STATES] = {};
    unsigned path[STATES] = {};
    for (int word = 0; word < STEPS / 32; word++) {
#pragma unroll 1
        for (int step = word * 32; step < word * 32 + 32; step++) {
            float2 y = soft[FIXED(1) ? step * FRAMES + THREAD : THREAD * STEPS + step];
            y.x -= 0.5f, y.y -= 0.5f;
            float next_metric[STATES];
            unsigned next_path[STATES];
#pragma unroll
            for (int s = 0; s < STATES; s++) {
                int a = FIXED(0) ? predecessor(s, 0) : trellis.from[s][0];
                int b = FIXED(0) ? predecessor(s, 1) : trellis.from[s][1];
                float match = level(s & 023) * y.x + level(s & 035) * y.y;  // the other branch sends the opposite bits
                float via_a = metric[a] + match, via_b = metric[b] - match;
                unsigned path_a = path[a], path_b = path[b];
                next_metric[s] = fmaxf(via_a, via_b);
                next_path[s] = (via_a >= via_b ? path_a : path_b) << 1 | s % 2;
            }
#pragma unroll
            for (int s = 0; s < STATES; s++) metric[s] = next_metric[s], path[s] = next_path[s];
        }
        float best = metric[0];
        unsigned bits = path[0];
#pragma unroll
        for (int s = 1; s < STATES; s++)
            if (metric[s] > best) best = metric[s], bits = path[s];
        decoded[word * FRAMES + THREAD] = bits;
    }
}
int main() {
    auto soft = (const float2*)input(2 * FRAMES * STEPS);
    auto decoded = output<unsigned>(FRAMES * STEPS / 32);
    Trellis trellis;
    for (int k = 0; k < 2 * STATES; k++) trellis.from[k / 2][k % 2] = predecessor(k / 2, k % 2);
    combinations<2>({"local-memory", "coalesce"}, EACH {
        MASK;
        measure(name, viterbi_decode<F>, FRAMES / 128, 128, 0, soft, decoded, trellis);
    });
}
