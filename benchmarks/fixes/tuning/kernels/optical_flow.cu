// Lucas-Kanade flow over 7x7 windows: every thread works out all of its window's gradients, in blocks of 32x32.
#include "fixes.cuh"
constexpr int WIDTH = 2560, HEIGHT = 1440, WINDOW = 7, PITCH = WIDTH + 32;
template <int F> constexpr int TALL = FIXED(1) ? 8 : 32;
template <int F> __global__ void __launch_bounds__(32 * TALL<F>)
optical_flow(const float* __restrict__ first, const float* __restrict__ second, float2* __restrict__ flow) {
    constexpr int ACROSS = 32 + WINDOW - 1, CELLS = ACROSS * (TALL<F> + WINDOW - 1);
    __shared__ float tile[3][FIXED(0) ? CELLS : 1];
    int left = blockIdx.x * 32, top = blockIdx.y * TALL<F>;
    auto gradient = [&](int row, int column) {
        int at = (top + row + 1) * PITCH + left + column + 1;
        const float* p = first + at;
        return float3{0.5f * (p[1] - p[-1]), 0.5f * (p[PITCH] - p[-PITCH]), second[at] - p[0]};
    };
    if constexpr (FIXED(0)) {
        for (int i = threadIdx.y * 32 + threadIdx.x; i < CELLS; i += 32 * TALL<F>) {
            float3 g = gradient(i / ACROSS, i % ACROSS);
            tile[0][i] = g.x, tile[1][i] = g.y, tile[2][i] = g.z;
        }
        __syncthreads();
    }
    float xx = 1e-3f, xy = 0, yy = 1e-3f, xt = 0, yt = 0;
#pragma unroll 1
    for (int r = 0; r < WINDOW; r++)
#pragma unroll
        for (int c = 0; c < WINDOW; c++) {
            int row = threadIdx.y + r, column = threadIdx.x + c, i = row * ACROSS + column;
            float3 g = FIXED(0) ? float3{tile[0][i], tile[1][i], tile[2][i]} : gradient(row, column);
            xx += g.x * g.x, xy += g.x * g.y, yy += g.y * g.y, xt += g.x * g.z, yt += g.y * g.z;
        }
    float inverse = __fdividef(1, xx * yy - xy * xy);
    flow[(top + threadIdx.y) * WIDTH + left + threadIdx.x] = {(xy * yt - yy * xt) * inverse, (xy * xt - xx * yt) * inverse};
}
int main() {
    auto first = input((HEIGHT + WINDOW + 1) * PITCH), second = input((HEIGHT + WINDOW + 1) * PITCH);
    auto flow = (float2*)output(WIDTH * HEIGHT * 2);
    combinations<2>({"reuse", "block-size"}, EACH {
        MASK;
        measure(name, optical_flow<F>, dim3(WIDTH / 32, HEIGHT / TALL<F>), dim3(32, TALL<F>), 0, first, second, flow);
    });
}
