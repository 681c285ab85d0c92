// Traces shadow rays through a tree of boxes: the stack is a local array, and a warp's rays go separate ways.
#include "fixes.cuh"
constexpr int RAYS = 1 << 20, LEAVES = 1 << 14, DEPTH = 16, BLOCK = 128;
struct alignas(16) Box { float4 low, high; };

// Node n has children 2n and 2n + 1. Every leaf that a ray crosses dims it.
template <int F>
__global__ void canopy_shadows(const Box* __restrict__ nodes, const float2* __restrict__ origins, float3 inverse_sun,
                               float* __restrict__ out) {
    __shared__ int shared_stack[FIXED(0) ? DEPTH : 1][BLOCK];
    int local_stack[DEPTH];
    auto stack = [&](int level) -> int& {
        if constexpr (FIXED(0)) return shared_stack[level][threadIdx.x];
        else return local_stack[level];
    };
    float2 origin = origins[THREAD];
    float light = 1;
    int top = 0;
    stack(top++) = 1;
    while (top > 0) {
        int node = stack(--top);
        Box box = nodes[node];
        // The sun's direction is positive along every axis, so a ray enters by the low faces.
        float enter = fmaxf(fmaxf((box.low.x - origin.x) * inverse_sun.x, (box.low.y - origin.y) * inverse_sun.y),
                            box.low.z * inverse_sun.z);
        float leave = fminf(fminf((box.high.x - origin.x) * inverse_sun.x, (box.high.y - origin.y) * inverse_sun.y),
                            box.high.z * inverse_sun.z);
        if (enter > leave) continue;
        if (node >= LEAVES) {
            light *= 0.6f;
        } else {
            stack(top++) = 2 * node + 1;
            stack(top++) = 2 * node;
        }
    }
    out[THREAD] = light;
}

// One coordinate of a Morton code.
float even_bits(unsigned code) {
    unsigned value = 0;
    for (int b = 0; b < 10; b++) value |= (code >> 2 * b & 1) << b;
    return value;
}

int main() {
    std::vector<Box> tree(2 * LEAVES);
    for (int k = 0; k < LEAVES; k++) {
        float x = even_bits(k), y = even_bits(k >> 1), z = 1 + mix(k) % 1024 / 128.f;
        float size = 0.4f + mix(k + LEAVES) % 1024 / 1024.f;
        tree[LEAVES + k] = {{x, y, z, 0}, {x + size, y + size, z + size, 0}};
    }
    for (int n = LEAVES - 1; n > 0; n--) {
        Box a = tree[2 * n], b = tree[2 * n + 1];
        tree[n] = {{fminf(a.low.x, b.low.x), fminf(a.low.y, b.low.y), fminf(a.low.z, b.low.z), 0},
                   {fmaxf(a.high.x, b.high.x), fmaxf(a.high.y, b.high.y), fmaxf(a.high.z, b.high.z), 0}};
    }
    auto ground = [](unsigned code) { return make_float2(even_bits(code) / 8, even_bits(code >> 1) / 8); };
    auto nodes = input_from<Box>(2 * LEAVES, [&](int n) { return tree[n]; });
    auto sorted = input_from<float2>(RAYS, ground);
    auto scattered = input_from<float2>(RAYS, [&](unsigned i) { return ground(i * 2654435761u % RAYS); });
    auto out = output(RAYS);
    combinations<2>({"local-memory", "divergence"}, EACH { MASK;
        measure(name, canopy_shadows<F>, RAYS / BLOCK, BLOCK, 0, nodes, FIXED(1) ? sorted : scattered,
                make_float3(1 / 0.6f, 1 / 0.48f, 1 / 0.64f), out); });
}
