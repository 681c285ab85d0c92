// Applies each column's transform to a table of features: built with -G, and neighbouring columns differ in kind.
#include "fixes.cuh"
constexpr int ROWS = 1 << 17, COLUMNS = 128;
enum Kind { LOGARITHM, BOX_COX, QUANTILE, CYCLIC, KINDS };
struct alignas(8) Transform { int kind; float parameter; };

template <int F> __global__ void feature_transforms(const float* table, const Transform* transforms, float* out) {
    int i = THREAD;
    Transform transform = transforms[i % COLUMNS];
    float x = table[i], p = transform.parameter;
    switch (transform.kind) {
        case LOGARITHM: x = log1pf(p * x); break;
        case BOX_COX: x = (powf(x + 1, p) - 1) / p; break;
        case QUANTILE: x = p * normcdfinvf(0.001f + 0.998f * x); break;
        default: x = sinpif(2 * x / p);
    }
    out[i] = x;
}

int main() {
    constexpr int EACH_KIND = COLUMNS / KINDS;
    auto table = input(ROWS * COLUMNS), out = output(ROWS * COLUMNS);
    auto mixed = input_from<Transform>(COLUMNS, [](int c) { return Transform{c % KINDS, 0.5f + c / KINDS * 0.03f}; });
    auto grouped = input_from<Transform>(COLUMNS, [](int c) {
        return Transform{c / EACH_KIND, 0.5f + c % EACH_KIND * 0.03f};
    });
    combinations<2>({"debug-build", "divergence"}, EACH {
        MASK;
        measure(name, feature_transforms<F>, ROWS * COLUMNS / 256, 256, 0, table, FIXED(1) ? grouped : mixed, out);
    });
}
