// Lennard-Jones forces from neighbour lists: each atom's list lies together, and the potential has double literals.
#include "fixes.cuh"
constexpr int SIDE = 72, ATOMS = SIDE * SIDE * SIDE, NEIGHBOURS = 80;
constexpr float SPACING = 1.1f, BOX = SIDE * SPACING, CUTOFF = 2.5f;
__device__ float nearest_image(float d) { return d - BOX * rintf(d * (1 / BOX)); }
template <int F> __global__ void lennard_jones(const float4* __restrict__ atoms, const int* __restrict__ lists, float4* __restrict__ forces) {
    using R = Real<FIXED(1)>;
    int i = THREAD;
    float4 self = atoms[i], total = {};
#pragma unroll 4
    for (int k = 0; k < NEIGHBOURS; k++) {
        float4 other = atoms[lists[FIXED(0) ? k * ATOMS + i : i * NEIGHBOURS + k]];
        float x = nearest_image(self.x - other.x), y = nearest_image(self.y - other.y), z = nearest_image(self.z - other.z);
        float r2 = x * x + y * y + z * z, inverse2 = r2 < CUTOFF * CUTOFF ? __fdividef(1, r2) : 0;
        float inverse6 = inverse2 * inverse2 * inverse2, push = R(48.0) * inverse6 * (inverse6 - R(0.5)) * inverse2;
        total.x += push * x, total.y += push * y, total.z += push * z;
        total.w += R(2.0) * inverse6 * (inverse6 - R(1.0));
    }
    forces[i] = total;
}
int main() {
    std::vector<int3> shell;
    for (int z = -2; z <= 2; z++)
        for (int y = -2; y <= 2; y++)
            for (int x = -2; x <= 2; x++)
                if (int r2 = x * x + y * y + z * z; r2 > 0 && r2 <= 6) shell.push_back({x, y, z});
    auto neighbour = [&](int i, int k) {
        auto wrap = [](int c) { return (c + SIDE) % SIDE; };
        return (wrap(i / (SIDE * SIDE) + shell[k].z) * SIDE + wrap(i / SIDE + shell[k].y)) * SIDE + wrap(i + shell[k].x);
    };
    auto atoms = input_from<float4>(ATOMS, [](int i) {
        auto place = [&](int cell, int axis) { return SPACING * (cell % SIDE) + 0.15f * 0x1p-32f * mix(3 * i + axis); };
        return float4{place(i, 0), place(i / SIDE, 1), place(i / (SIDE * SIDE), 2), 0};
    });
    auto by_atom = input_from<int>(ATOMS * NEIGHBOURS, [&](int n) { return neighbour(n / NEIGHBOURS, n % NEIGHBOURS); });
    auto by_slot = input_from<int>(ATOMS * NEIGHBOURS, [&](int n) { return neighbour(n % ATOMS, n / ATOMS); });
    auto forces = (float4*)output(ATOMS * 4);
    combinations<2>({"coalesce", "precision"}, EACH {
        MASK;
        measure(name, lennard_jones<F>, ATOMS / 128, 128, 0, atoms, FIXED(0) ? by_slot : by_atom, forces);
    });
}
