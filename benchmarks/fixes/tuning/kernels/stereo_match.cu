// Stereo disparity by 5x5 block matching: one pixel a thread, and every cost is kept in an array for the sub-pixel fit.
#include "fixes.cuh"
constexpr int WIDTH = 1920, HEIGHT = 1088, WINDOW = 5, MAX_RANGE = 64, PITCH = WIDTH + 96;
template <int F> __global__ void stereo_match(const float* __restrict__ left, const float* __restrict__ right, int range,
                                              float* __restrict__ disparities) {
    constexpr int PIXELS = FIXED(0) ? 4 : 1, ROWS = PIXELS + WINDOW - 1;
    int x = blockIdx.x * 32 + threadIdx.x, y = (blockIdx.y * 4 + threadIdx.y) * PIXELS, corner = y * PITCH + x;
    float patch[ROWS][WINDOW], costs[PIXELS][MAX_RANGE], lowest[PIXELS], last[PIXELS] = {}, before[PIXELS] = {}, after[PIXELS] = {};
    int best[PIXELS] = {};
#pragma unroll
    for (int k = 0; k < ROWS * WINDOW; k++) patch[k / WINDOW][k % WINDOW] = left[corner + k / WINDOW * PITCH + k % WINDOW];
    for (float& cost : lowest) cost = 1e30f;
#pragma unroll 1
    for (int d = 0; d < range; d++) {
        const float* window = right + corner + d;
        float rows[ROWS] = {};
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            for (int c = 0; c < WINDOW; c++) rows[r] += fabsf(patch[r][c] - window[r * PITCH + c]);
#pragma unroll
        for (int p = 0; p < PIXELS; p++) {
            float cost = 0;
            for (int r = 0; r < WINDOW; r++) cost += rows[p + r];
            if constexpr (FIXED(1)) {
                if (d == best[p] + 1) after[p] = cost;
                if (cost < lowest[p]) before[p] = last[p];
                last[p] = cost;
            } else {
                costs[p][d] = cost;
            }
            if (cost < lowest[p]) lowest[p] = cost, best[p] = d;
        }
    }
#pragma unroll
    for (int p = 0; p < PIXELS; p++) {
        float disparity = best[p];
        if (best[p] > 0 && best[p] < range - 1) {
            float a = FIXED(1) ? before[p] : costs[p][best[p] - 1], b = FIXED(1) ? after[p] : costs[p][best[p] + 1];
            disparity += __fdividef(a - b, 2 * (a + b - 2 * lowest[p]) + 1e-4f);
        }
        disparities[(y + p) * WIDTH + x] = disparity;
    }
}
int main() {
    auto left = input((HEIGHT + WINDOW) * PITCH), right = input((HEIGHT + WINDOW) * PITCH), disparities = output(WIDTH * HEIGHT);
    combinations<2>({"reuse", "local-memory"}, EACH {
        MASK;
        measure(name, stereo_match<F>, dim3(WIDTH / 32, HEIGHT / (FIXED(0) ? 16 : 4)), dim3(32, 4), 0, left, right, 48, disparities);
    });
}
