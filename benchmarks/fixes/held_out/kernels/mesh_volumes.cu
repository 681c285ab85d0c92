// Volumes and first moments of closed meshes: every triangle makes four atomic updates, and divides by double literals.
#include "fixes.cuh"
constexpr int RING = 16, VERTICES = RING * RING, FACES = 2 * VERTICES, BODIES = 1 << 14, BLOCK = 256;

template <int F>
__global__ void mesh_volumes(const float4* __restrict__ vertices, const int3* __restrict__ faces, float* totals) {
    using R = Real<FIXED(1)>;
    int3 face = faces[THREAD];
    float4 a = vertices[face.x], b = vertices[face.y], c = vertices[face.z];
    float triple = a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x);
    float terms[4] = {float(triple / R(6.0)), float(triple / R(6.0) * (a.x + b.x + c.x) / R(4.0)),
                      float(triple / R(6.0) * (a.y + b.y + c.y) / R(4.0)),
                      float(triple / R(6.0) * (a.z + b.z + c.z) / R(4.0))};
    float* body = totals + THREAD / FACES * 4;  // the same for a whole warp
#pragma unroll
    for (int k = 0; k < 4; k++) {
        float term = FIXED(0) ? warp_sum(terms[k]) : terms[k];
        if (!FIXED(0) || threadIdx.x % 32 == 0) atomicAdd(body + k, term);
    }
}

int main() {
    // Every body is connected like a torus.
    auto faces = input_from<int3>(BODIES * FACES, [](unsigned f) {
        unsigned first = f / FACES * VERTICES, u = f / 2 % RING, v = f / 2 / RING % RING;
        auto at = [&](unsigned du, unsigned dv) { return int(first + (v + dv) % RING * RING + (u + du) % RING); };
        return f % 2 ? make_int3(at(0, 0), at(1, 1), at(0, 1)) : make_int3(at(0, 0), at(1, 0), at(1, 1));
    });
    auto vertices = (float4*)input(BODIES * VERTICES * 4);
    auto totals = output(BODIES * 4);
    combinations<2>({"atomics", "precision"}, EACH { MASK;
        measure(name, mesh_volumes<F>, BODIES * FACES / BLOCK, BLOCK, 0, vertices, faces, totals); });
}
