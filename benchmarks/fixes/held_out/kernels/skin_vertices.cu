// Skins vertices to four bones each: vertices are records, and the matrices lie 16 floats apart in shared memory.
#include "fixes.cuh"
constexpr int N = 1 << 22, BONES = 64, BLOCK = 256;
constexpr int IN_FIELDS = 10, OUT_FIELDS = 6;  // position, normal and, on the way in, four weights

template <int F>
__global__ void skin_vertices(const float* __restrict__ vertices, const uchar4* __restrict__ joints,
                              const float* __restrict__ matrices, float* __restrict__ out) {
    __shared__ float palette[BONES][FIXED(1) ? 17 : 16];
    for (int k = threadIdx.x; k < BONES * 16; k += BLOCK) palette[k / 16][k % 16] = matrices[k];
    __syncthreads();
    int i = THREAD;
    auto at = [&](int field, int fields) { return FIXED(0) ? field * N + i : i * fields + field; };
    float v[IN_FIELDS], m[12] = {};
#pragma unroll
    for (int k = 0; k < IN_FIELDS; k++) v[k] = vertices[at(k, IN_FIELDS)];
    uchar4 joint = joints[i];
    int bones[4] = {joint.x, joint.y, joint.z, joint.w};
#pragma unroll
    for (int b = 0; b < 4; b++)
#pragma unroll
        for (int k = 0; k < 12; k++) m[k] += v[6 + b] * palette[bones[b]][k];
#pragma unroll
    for (int r = 0; r < 3; r++) {
        out[at(r, OUT_FIELDS)] = m[4 * r] * v[0] + m[4 * r + 1] * v[1] + m[4 * r + 2] * v[2] + m[4 * r + 3];
        out[at(3 + r, OUT_FIELDS)] = m[4 * r] * v[3] + m[4 * r + 1] * v[4] + m[4 * r + 2] * v[5];
    }
}

int main() {
    // Neighbouring vertices draw on the same dozen bones.
    auto bone = [](unsigned k) { return (k / 8192 + mix(k) % 12) % BONES; };
    auto joints = (uchar4*)input_from<unsigned char>(4 * N, bone);
    auto vertices = input(N * IN_FIELDS), matrices = input(BONES * 16), out = output(N * OUT_FIELDS);
    combinations<2>({"coalesce", "bank-conflicts"}, EACH { MASK;
        measure(name, skin_vertices<F>, N / BLOCK, BLOCK, 0, vertices, joints, matrices, out); });
}
