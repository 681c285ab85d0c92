// Steps hair by position-based dynamics: strands are records, registers are uncapped, and roots and division are exact.
#include "fixes.cuh"
constexpr int STRANDS = 1 << 18, KNOTS = 16, SUBSTEPS = 8, BLOCK = 128;
constexpr float LINK = 0.25f, DAMPING = 0.9f;

template <int F>
__global__ void __launch_bounds__(BLOCK, FIXED(1) ? 4 : 1)
hair_strands(const float* __restrict__ now, const float* __restrict__ before, float3 push, float* __restrict__ out) {
    auto at = [&](int knot, int axis) {
        return FIXED(0) ? (3 * knot + axis) * STRANDS + THREAD : (THREAD * KNOTS + knot) * 3 + axis;
    };
    float3 p[KNOTS], old[KNOTS];
#pragma unroll
    for (int k = 0; k < KNOTS; k++) {
        p[k] = {now[at(k, 0)], now[at(k, 1)], now[at(k, 2)]};
        old[k] = {before[at(k, 0)], before[at(k, 1)], before[at(k, 2)]};
    }
#pragma unroll 1
    for (int step = 0; step < SUBSTEPS; step++) {
#pragma unroll
        for (int k = 1; k < KNOTS; k++) {
            float3 q = p[k];
            p[k] = {q.x + DAMPING * (q.x - old[k].x) + push.x, q.y + DAMPING * (q.y - old[k].y) + push.y,
                    q.z + DAMPING * (q.z - old[k].z) + push.z};
            old[k] = q;
        }
#pragma unroll
        for (int k = 1; k < KNOTS; k++) {
            float3 d = {p[k].x - p[k - 1].x, p[k].y - p[k - 1].y, p[k].z - p[k - 1].z};
            float square = d.x * d.x + d.y * d.y + d.z * d.z + 1e-8f;
            float stretch = 1 - (FIXED(2) ? LINK * rsqrtf(square) : LINK / sqrtf(square));
            float share = k == 1 ? stretch : 0.5f * stretch;  // the root is pinned
            p[k].x -= share * d.x, p[k].y -= share * d.y, p[k].z -= share * d.z;
            if (k > 1) p[k - 1].x += share * d.x, p[k - 1].y += share * d.y, p[k - 1].z += share * d.z;
        }
    }
#pragma unroll
    for (int k = 0; k < KNOTS; k++) out[at(k, 0)] = p[k].x, out[at(k, 1)] = p[k].y, out[at(k, 2)] = p[k].z;
}

int main() {
    auto now = input(STRANDS * KNOTS * 3), before = input(STRANDS * KNOTS * 3), out = output(STRANDS * KNOTS * 3);
    combinations<3>({"coalesce", "register-cap", "fast-math"}, EACH { MASK;
        measure(name, hair_strands<F>, STRANDS / BLOCK, BLOCK, 0, now, before, make_float3(0.002f, -0.01f, 0), out); });
}
