// Metropolis sweeps of Ising lattices: one block runs all of a temperature's replicas, and sums by a tree of barriers.
#include "fixes.cuh"
constexpr int SIDE = 64, SITES = SIDE * SIDE, TEMPERATURES = 60, REPLICAS = 16, SWEEPS = 32, BLOCK = 256;

// The sum over the block, valid in thread 0.
__device__ inline float tree_sum(float value) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = value;
    __syncthreads();
    for (int half = BLOCK / 2; half; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    return partial[0];
}

template <int F> __global__ void ising_replicas(const unsigned char* __restrict__ start, float* __restrict__ out) {
    __shared__ signed char spins[SIDE][SIDE];
    float beta = 0.3f + 0.005f * blockIdx.x, odds4 = __expf(-4 * beta), odds8 = odds4 * odds4;
    for (int replica = blockIdx.y; replica < REPLICAS; replica += gridDim.y) {
        int run = blockIdx.x * REPLICAS + replica;
        unsigned state = mix(run * BLOCK + threadIdx.x + 1);
        for (int k = threadIdx.x; k < SITES; k += BLOCK) spins[k / SIDE][k % SIDE] = 2 * start[run * SITES + k] - 1;
        __syncthreads();
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            int up = 0;
            for (int colour = 0; colour < 2; colour++) {
                for (unsigned k = threadIdx.x; k < SITES / 2; k += BLOCK) {
                    unsigned y = k / (SIDE / 2), x = k % (SIDE / 2) * 2 + (y + colour) % 2;
                    int around = spins[(y + 1) % SIDE][x] + spins[(y + SIDE - 1) % SIDE][x] +
                                 spins[y][(x + 1) % SIDE] + spins[y][(x + SIDE - 1) % SIDE];
                    int spin = spins[y][x], bond = spin * around;
                    if (uniform(state) <= (bond <= 0 ? 1.f : bond == 2 ? odds4 : odds8)) spin = -spin;
                    spins[y][x] = spin;
                    up += spin;
                }
                __syncthreads();
            }
            float magnetisation = FIXED(1) ? block_sum(up) : tree_sum(up);
            if (threadIdx.x == 0) out[run * SWEEPS + sweep] = magnetisation / SITES;
        }
    }
}

int main() {
    auto start = input<unsigned char>(TEMPERATURES * REPLICAS * SITES, 2);
    auto out = output(TEMPERATURES * REPLICAS * SWEEPS);
    combinations<2>({"more-blocks", "barriers"}, EACH { MASK;
        measure(name, ising_replicas<F>, dim3(TEMPERATURES, FIXED(0) ? REPLICAS : 1), BLOCK, 0, start, out); });
}
