// Prunes a ladder of a protein phylogeny, a site a thread: unbounded registers, and matrices read from global memory.
#include "fixes.cuh"
constexpr int SITES = 1 << 19, STATES = 20, NODES = 4, MATRIX = STATES * STATES;
template <int F> __global__ void __launch_bounds__(128, FIXED(0) ? 6 : 1)
tree_likelihood(const float* branches, const float* transitions, float* likelihoods) {
    __shared__ float staged[2 * NODES * MATRIX];
    if constexpr (FIXED(1)) {
        for (int k = threadIdx.x; k < 2 * NODES * MATRIX; k += blockDim.x) staged[k] = transitions[k];
        __syncthreads();
    }
    float partial[STATES];
#pragma unroll
    for (int i = 0; i < STATES; i++) partial[i] = branches[i * SITES + THREAD];
#pragma unroll 1
    for (int node = 0; node < NODES; node++) {
        const float* p = (FIXED(1) ? staged : transitions) + 2 * node * MATRIX;
        float side[STATES], parent[STATES];
#pragma unroll
        for (int i = 0; i < STATES; i++) side[i] = branches[((node + 1) * STATES + i) * SITES + THREAD];
#pragma unroll
        for (int i = 0; i < STATES; i++) {
            float left = 0, right = 0;
#pragma unroll
            for (int j = 0; j < STATES; j++) {
                left += p[i * STATES + j] * partial[j];
                right += p[MATRIX + i * STATES + j] * side[j];
            }
            parent[i] = left * right;
        }
#pragma unroll
        for (int i = 0; i < STATES; i++) partial[i] = parent[i];
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < STATES; i++) sum += partial[i];
    likelihoods[THREAD] = logf(sum / STATES);
}
int main() {
    auto branches = input((NODES + 1) * STATES * SITES);
    auto transitions = input_from<float>(2 * NODES * MATRIX, [](size_t k) {
        return k % MATRIX / STATES == k % STATES ? 0.81f : 0.0002f * (mix(k) % 100);
    });
    auto likelihoods = output(SITES);
    combinations<2>({"register-cap", "reuse"}, EACH {
        MASK;
        measure(name, tree_likelihood<F>, SITES / 128, 128, 0, branches, transitions, likelihoods);
    });
}
