// Triangles at each vertex, by merging the two lists of every edge: hubs and leaves share a warp, and each triangle is an atomic.
#include "fixes.cuh"
constexpr int VERTICES = 1 << 18, REACH = 768;
template <int F> __global__ void triangle_count(const int2* __restrict__ edges, int count, const int* __restrict__ starts,
                                                const int* __restrict__ targets, unsigned* triangles) {
    if (THREAD >= count) return;
    int2 edge = edges[THREAD];
    int i = starts[edge.x], i_end = starts[edge.x + 1], j = starts[edge.y], j_end = starts[edge.y + 1];
    unsigned found = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (FIXED(1)) found += a == b;
        else if (a == b) atomicAdd(&triangles[edge.x], 1u);
        i += a <= b, j += b <= a;
    }
    if (found) atomicAdd(&triangles[edge.x], found);
}
int main() {
    // Edges point to higher vertices, and each list is sorted.
    std::vector<int> starts{0};
    std::vector<int2> edges;
    for (int v = 0; v < VERTICES; v++) {
        int degree = mix(v) % 20 ? 4 + mix(~v) % 12 : 48 + mix(~v) % 144, gap = REACH / degree;
        for (int k = 0; k < degree; k++)
            if (int to = v + 1 + k * gap + mix(v * 256 + k) % gap; to < VERTICES) edges.push_back({v, to});
        starts.push_back(edges.size());
    }
    int count = edges.size();
    auto offsets = input_from<int>(VERTICES + 1, [&](int v) { return starts[v]; });
    auto targets = input_from<int>(count, [&](int e) { return edges[e].y; });
    auto by_vertex = input_from<int2>(count, [&](int e) { return edges[e]; });
    // Bins of edges whose merges take about as many steps.
    auto degree = [&](int v) { return starts[v + 1] - starts[v]; };
    auto bin = [&](int2 e) { return (degree(e.x) + degree(e.y) * (REACH + e.x - e.y) / REACH) / 8; };
    std::stable_sort(edges.begin(), edges.end(), [&](int2 a, int2 b) { return bin(a) > bin(b); });
    auto by_work = input_from<int2>(count, [&](int e) { return edges[e]; });
    auto triangles = output<unsigned>(VERTICES);
    combinations<2>({"divergence", "atomics"}, EACH {
        MASK;
        measure(name, triangle_count<F>, (count + 255) / 256, 256, 0, FIXED(0) ? by_work : by_vertex, count, offsets, targets, triangles);
    });
}
