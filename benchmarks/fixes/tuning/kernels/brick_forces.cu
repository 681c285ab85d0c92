// Nodal forces of eight-node brick elements: no limit on registers, and elastic and yielding elements share a warp.
#include "fixes.cuh"
constexpr int ELEMENTS = 3 << 18, NODES = 8, BLOCK = 128;
constexpr float BULK = 160, SHEAR = 80, YIELD = 0.2f, HARDENING = 0.3f;
__device__ constexpr float corner(int node, int axis) { return node >> axis & 1 ? 1.f : -1.f; }
// The factor that returns a trial stress to a yield surface that hardens towards a limit.
__device__ float radial_return(float trial) {
    if (trial <= YIELD) return 1;
    float slip = 0;
    for (int n = 0; n < 8; n++) {
        float left = HARDENING * __expf(-400 * slip);
        slip += __fdividef(trial - 3 * SHEAR * slip - (YIELD + HARDENING - left), 3 * SHEAR + 400 * left);
    }
    return 1 - __fdividef(3 * SHEAR * slip, trial);
}
template <int F> __global__ void __launch_bounds__(BLOCK, FIXED(0) ? 5 : 1)
brick_forces(const float* __restrict__ offsets, const float* __restrict__ moves, const int* __restrict__ yielding, float* __restrict__ forces) {
    int e = THREAD, plastic = yielding[e];
    float x[NODES][3], u[NODES][3], force[NODES][3] = {};
#pragma unroll
    for (int k = 0; k < NODES * 3; k++) {
        x[k / 3][k % 3] = corner(k / 3, k % 3) + 0.2f * offsets[k * ELEMENTS + e];
        u[k / 3][k % 3] = 0.02f * moves[k * ELEMENTS + e];
    }
#pragma unroll 1
    for (int point = 0; point < 8; point++) {
        float shape[NODES][3], jacobian[3][3] = {}, local[3][3] = {}, cofactor[3][3], gradient[3][3] = {}, stress[3][3];
        for (int n = 0; n < NODES; n++)
            for (int a = 0; a < 3; a++) {
                auto linear = [&](int axis) { return 1 + 0.57735f * corner(n, axis) * corner(point, axis); };
                shape[n][a] = 0.125f * corner(n, a) * linear((a + 1) % 3) * linear((a + 2) % 3);
                for (int i = 0; i < 3; i++) jacobian[i][a] += x[n][i] * shape[n][a], local[i][a] += u[n][i] * shape[n][a];
            }
        for (int i = 0; i < 3; i++)
            for (int a = 0; a < 3; a++)
                cofactor[i][a] = jacobian[(i + 1) % 3][(a + 1) % 3] * jacobian[(i + 2) % 3][(a + 2) % 3]
                               - jacobian[(i + 1) % 3][(a + 2) % 3] * jacobian[(i + 2) % 3][(a + 1) % 3];
        float inverse = __fdividef(1, jacobian[0][0] * cofactor[0][0] + jacobian[0][1] * cofactor[0][1] + jacobian[0][2] * cofactor[0][2]);
        for (int k = 0; k < 27; k++) gradient[k / 9][k / 3 % 3] += local[k / 9][k % 3] * (cofactor[k / 3 % 3][k % 3] * inverse);
        float swell = gradient[0][0] + gradient[1][1] + gradient[2][2];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) stress[i][j] = SHEAR * (gradient[i][j] + gradient[j][i] - (i == j ? 2.f / 3 * swell : 0));
        if (plastic) {
            float norm = 0;
            for (int k = 0; k < 9; k++) norm += stress[k / 3][k % 3] * stress[k / 3][k % 3];
            float factor = radial_return(sqrtf(1.5f * norm));
            for (int k = 0; k < 9; k++) stress[k / 3][k % 3] *= factor;
        }
        for (int i = 0; i < 3; i++) {
            stress[i][i] += BULK * swell;
            for (int a = 0; a < 3; a++) {
                float traction = stress[i][0] * cofactor[0][a] + stress[i][1] * cofactor[1][a] + stress[i][2] * cofactor[2][a];
                for (int n = 0; n < NODES; n++) force[n][i] += traction * shape[n][a];
            }
        }
    }
#pragma unroll
    for (int k = 0; k < NODES * 3; k++) forces[k * ELEMENTS + e] = force[k / 3][k % 3];
}
int main() {
    auto offsets = input(ELEMENTS * NODES * 3), moves = input(ELEMENTS * NODES * 3), forces = output(ELEMENTS * NODES * 3);
    std::vector<int> materials(ELEMENTS);
    for (int e = 0; e < ELEMENTS; e++) materials[e] = mix(e) % 5 == 0;
    auto mixed = input_from<int>(ELEMENTS, [&](int e) { return materials[e]; });
    std::sort(materials.rbegin(), materials.rend());
    auto grouped = input_from<int>(ELEMENTS, [&](int e) { return materials[e]; });
    combinations<2>({"register-cap", "divergence"}, EACH {
        MASK;
        measure(name, brick_forces<F>, ELEMENTS / BLOCK, BLOCK, 0, offsets, moves, FIXED(1) ? grouped : mixed, forces);
    });
}
