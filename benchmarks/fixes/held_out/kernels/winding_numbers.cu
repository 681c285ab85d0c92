// Winding numbers of points about a triangle soup: there are 64 blocks, and every thread gathers every triangle.
#include "fixes.cuh"
constexpr int POINTS = 8192, VERTICES = 2048, FACES = 4096, BLOCK = 128, SPLITS = 16;

__device__ inline float3 towards(float4 to, float4 from) { return {to.x - from.x, to.y - from.y, to.z - from.z}; }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Half the solid angle of a triangle seen from the origin.
__device__ inline float half_angle(float3 a, float3 b, float3 c) {
    float la = sqrtf(dot(a, a)), lb = sqrtf(dot(b, b)), lc = sqrtf(dot(c, c));
    float triple = dot(a, {b.y * c.z - b.z * c.y, b.z * c.x - b.x * c.z, b.x * c.y - b.y * c.x});
    return atan2f(triple, la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
}

template <int F>
__global__ void winding_numbers(const float4* __restrict__ points, const float4* __restrict__ vertices,
                                const int* __restrict__ corners, float* out) {
    constexpr int SHARE = FIXED(0) ? FACES / SPLITS : FACES;
    __shared__ float4 tile[3 * BLOCK];
    float4 p = points[THREAD];
    float angle = 0;
    for (int first = blockIdx.y * SHARE; first < (blockIdx.y + 1) * SHARE; first += BLOCK) {
        if constexpr (FIXED(1)) {
            __syncthreads();
            for (int k = threadIdx.x; k < 3 * BLOCK; k += BLOCK) tile[k] = vertices[corners[3 * first + k]];
            __syncthreads();
        }
        auto corner = [&](int k) {
            if constexpr (FIXED(1)) return towards(tile[k], p);
            else return towards(vertices[corners[3 * first + k]], p);
        };
        for (int f = 0; f < BLOCK; f++) angle += half_angle(corner(3 * f), corner(3 * f + 1), corner(3 * f + 2));
    }
    if (FIXED(0)) atomicAdd(&out[THREAD], angle * 0.15915494f);
    else out[THREAD] = angle * 0.15915494f;
}

int main() {
    auto points = (float4*)input(POINTS * 4), vertices = (float4*)input(VERTICES * 4);
    // A face joins three different vertices with nearby numbers.
    auto corners = input_from<int>(3 * FACES, [](int k) { return (k / 6 + k % 3 * 8 + mix(k) % 8) % VERTICES; });
    auto out = output(POINTS);
    combinations<2>({"more-blocks", "reuse"}, EACH { MASK;
        measure(name, winding_numbers<F>, dim3(POINTS / BLOCK, FIXED(0) ? SPLITS : 1), BLOCK, 0,
                points, vertices, corners, out); });
}
