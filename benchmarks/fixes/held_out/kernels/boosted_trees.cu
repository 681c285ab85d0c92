// Scores rows with boosted trees: a row's features sit in an indexed local array, and the table is stored by rows.
#include "fixes.cuh"
constexpr int ROWS = 1 << 18, FEATURES = 32, TREES = 64, DEPTH = 6, LEAVES = 1 << DEPTH, BLOCK = 128;

// Node 1 is the root of a tree, and the children of node n are 2n and 2n + 1.
struct alignas(8) Split { int feature; float threshold; };

template <int F>
__global__ void boosted_trees(const float* table, const Split* splits, const float* leaves, float* scores) {
    __shared__ float staged[FEATURES][BLOCK];
    float own[FEATURES];
    auto feature = [&](int f) -> float& {
        if constexpr (FIXED(0)) return staged[f][threadIdx.x];
        else return own[f];
    };
    int row = THREAD;
    for (int f = 0; f < FEATURES; f++) feature(f) = table[FIXED(1) ? f * ROWS + row : row * FEATURES + f];
    float score = 0;
    for (int tree = 0; tree < TREES; tree++) {
        int node = 1;
        for (int level = 0; level < DEPTH; level++) {
            Split split = splits[tree * LEAVES + node];
            node = 2 * node + (feature(split.feature) > split.threshold);
        }
        score += leaves[tree * LEAVES + node - LEAVES];
    }
    scores[row] = score;
}

int main() {
    auto table = input(ROWS * FEATURES), leaves = input(TREES * LEAVES);
    auto splits = input_from<Split>(TREES * LEAVES, [](unsigned i) {
        return Split{int(mix(i) % FEATURES), 0.2f + 0.0006f * (mix(~i) % 1000)};
    });
    auto scores = output(ROWS);
    combinations<2>({"local-memory", "coalesce"}, EACH {
        MASK;
        measure(name, boosted_trees<F>, ROWS / BLOCK, BLOCK, 0, table, splits, leaves, scores);
    });
}
