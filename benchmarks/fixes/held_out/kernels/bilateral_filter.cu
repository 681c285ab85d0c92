// A 7x7 bilateral filter: every tap comes from global memory, has double literals, and uses exact expf and division.
#include "fixes.cuh"
constexpr int W = 2560, H = 1440, RADIUS = 3, TILE_W = 32, TILE_H = 8;

template <int F>
__global__ void bilateral_filter(const float* __restrict__ image, float range_variance, float* __restrict__ out) {
    using R = Real<FIXED(1)>;
    constexpr int SPAN_W = TILE_W + 2 * RADIUS, SPAN_H = TILE_H + 2 * RADIUS;
    __shared__ float tile[SPAN_H][SPAN_W];
    int left = blockIdx.x * TILE_W, top = blockIdx.y * TILE_H, tx = threadIdx.x, ty = threadIdx.y;
    auto pixel = [&](int x, int y) { return image[min(max(y, 0), H - 1) * W + min(max(x, 0), W - 1)]; };
    if constexpr (FIXED(0)) {
        for (int k = ty * TILE_W + tx; k < SPAN_W * SPAN_H; k += TILE_W * TILE_H)
            tile[k / SPAN_W][k % SPAN_W] = pixel(left + k % SPAN_W - RADIUS, top + k / SPAN_W - RADIUS);
        __syncthreads();
    }
    auto tap = [&](int dx, int dy) {
        if constexpr (FIXED(0)) return tile[ty + dy + RADIUS][tx + dx + RADIUS];
        else return pixel(left + tx + dx, top + ty + dy);
    };
    float centre = tap(0, 0), sum = 0, weights = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float value = tap(dx, dy), square = (value - centre) * (value - centre);
            float range = FIXED(2) ? __fdividef(square, range_variance) : square / range_variance;
            float exponent = R(-0.5) * range - R(0.08) * (dx * dx + dy * dy);
            float weight = FIXED(2) ? __expf(exponent) : expf(exponent);
            sum += weight * value;
            weights += weight;
        }
    out[(top + ty) * W + left + tx] = FIXED(2) ? __fdividef(sum, weights) : sum / weights;
}

int main() {
    auto image = input(W * H), out = output(W * H);
    combinations<3>({"reuse", "precision", "fast-math"}, EACH { MASK;
        measure(name, bilateral_filter<F>, dim3(W / TILE_W, H / TILE_H), dim3(TILE_W, TILE_H), 0,
                image, 0.04f, out); });
}
