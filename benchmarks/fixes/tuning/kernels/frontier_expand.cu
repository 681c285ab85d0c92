// One level of a breadth-first search: every new vertex bumps one global counter, and degrees differ within a warp.
#include "fixes.cuh"
constexpr int VERTICES = 1 << 22, FRONTIER = 1 << 20, CAPACITY = 3072;
template <int F> __global__ void frontier_expand(const int* frontier, const int* offsets, const int* targets,
                                                 int* visited, int* next, int* next_size) {
    __shared__ int queue[CAPACITY], queued, base;
    if constexpr (FIXED(0)) {
        if (threadIdx.x == 0) queued = 0;
        __syncthreads();
    }
    int vertex = frontier[THREAD], end = offsets[vertex + 1];
    for (int edge = offsets[vertex]; edge < end; edge++) {
        int target = targets[edge];
        if (visited[target] || atomicExch(&visited[target], 1)) continue;
        int slot = FIXED(0) ? atomicAdd(&queued, 1) : CAPACITY;
        if (slot < CAPACITY) queue[slot] = target;
        else next[atomicAdd(next_size, 1)] = target;
    }
    if constexpr (FIXED(0)) {
        __syncthreads();
        int count = min(queued, CAPACITY);
        if (threadIdx.x == 0) base = atomicAdd(next_size, count);
        __syncthreads();
        for (int k = threadIdx.x; k < count; k += blockDim.x) next[base + k] = queue[k];
    }
}
int degree(int vertex) { return 2 + mix(vertex + VERTICES) % (mix(vertex) % 16 ? 7 : 48); }
int main() {
    int edges = 0;
    auto offsets = input_from<int>(VERTICES + 1, [&](size_t v) { return std::exchange(edges, edges + degree(v)); });
    auto targets = input<int>(edges, VERTICES);
    std::vector<std::pair<int, int>> frontier(FRONTIER);
    for (int i = 0; i < FRONTIER; i++) {
        int vertex = i * 2654435761u % VERTICES;
        frontier[i] = {degree(vertex), vertex};
    }
    auto mixed = input_from<int>(FRONTIER, [&](size_t i) { return frontier[i].second; });
    std::stable_sort(frontier.begin(), frontier.end(), [](auto a, auto b) { return a.first > b.first; });
    auto sorted = input_from<int>(FRONTIER, [&](size_t i) { return frontier[i].second; });
    auto visited = updated<int>(VERTICES, 2), next = output<int>(VERTICES), next_size = output<int>(1);
    combinations<2>({"atomics", "divergence"}, EACH {
        MASK;
        auto order = FIXED(1) ? sorted : mixed;
        measure(name, frontier_expand<F>, FRONTIER / 256, 256, 0, order, offsets, targets, visited, next, next_size);
    });
}
