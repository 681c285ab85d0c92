// Gives each vertex its neighbours' commonest label: the labels seen are an indexed array, and degrees mix in a warp.
#include "fixes.cuh"
constexpr int VERTICES = 1 << 21, MAX_DEGREE = 24, LABELS = 40;
template <int F>
__global__ void label_propagation(const int* degrees, const int* neighbours, const unsigned char* labels, int* out) {
    int degree = degrees[THREAD], seen[MAX_DEGREE], best = 0, best_votes = 0;
    auto vote = [&](int k) {
        int label = labels[neighbours[k * VERTICES + THREAD]], votes = 1;
        for (int j = 0; j < k; j++) votes += seen[j] == label;
        seen[k] = label;
        if (votes > best_votes) best = label, best_votes = votes;
    };
    if constexpr (FIXED(0)) {
#pragma unroll
        for (int k = 0; k < MAX_DEGREE; k++)
            if (k < degree) vote(k);
    } else {
        for (int k = 0; k < degree; k++) vote(k);
    }
    out[THREAD] = best;
}
int main() {
    std::vector<int> degrees(VERTICES);
    for (int v = 0; v < VERTICES; v++) degrees[v] = 3 + std::min(mix(v) % 22, mix(v + VERTICES) % 22);
    auto mixed = input_from<int>(VERTICES, [&](size_t v) { return degrees[v]; });
    std::sort(degrees.rbegin(), degrees.rend());
    auto sorted = input_from<int>(VERTICES, [&](size_t v) { return degrees[v]; });
    auto neighbours = input<int>(MAX_DEGREE * VERTICES, VERTICES);
    auto labels = input<unsigned char>(VERTICES, LABELS);
    auto out = output<int>(VERTICES);
    combinations<2>({"local-memory", "divergence"}, EACH {
        MASK;
        measure(name, label_propagation<F>, VERTICES / 256, 256, 0, FIXED(1) ? sorted : mixed, neighbours, labels, out);
    });
}
