// Marks where 24 weight matrices match a genome: bases read again for each motif, and rows of weights that share banks.
#include "fixes.cuh"
constexpr int N = 1 << 22, MOTIFS = 24, WIDTH = 12, COLUMNS = MOTIFS * WIDTH;
template <int F> __global__ void motif_scan(const unsigned char* genome, const float* weights, unsigned* hits) {
    __shared__ float table[4][COLUMNS + FIXED(1)];
    for (int k = threadIdx.x; k < 4 * COLUMNS; k += blockDim.x) table[k / COLUMNS][k % COLUMNS] = weights[k];
    __syncthreads();
    int position = THREAD, window[WIDTH];
    if constexpr (FIXED(0)) {
#pragma unroll
        for (int j = 0; j < WIDTH; j++) window[j] = genome[position + j];
    }
#pragma unroll 1
    for (int motif = 0; motif < MOTIFS; motif++) {
        float score = 0;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) score += table[FIXED(0) ? window[j] : genome[position + j]][motif * WIDTH + j];
        if (score > 8.5f) hits[position] |= 1u << motif;
    }
}
int main() {
    auto genome = input<unsigned char>(N + WIDTH, 4);
    auto weights = input(4 * COLUMNS);
    auto hits = output<unsigned>(N);
    combinations<2>({"reuse", "bank-conflicts"}, EACH {
        MASK;
        measure(name, motif_scan<F>, N / 256, 256, 0, genome, weights, hits);
    });
}
