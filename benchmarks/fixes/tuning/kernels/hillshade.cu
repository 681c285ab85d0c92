// Shades a terrain model from its slope and aspect: blocks of 8x8, and angles found only to take their sines.
#include "fixes.cuh"
constexpr int W = 6144, H = 4096;
struct Sun { float azimuth, sin_azimuth, cos_azimuth, sin_zenith, cos_zenith; };
template <int F> __global__ void hillshade(const float* heights, float* shades, Sun sun, float scale) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int west = max(x - 1, 0), east = min(x + 1, W - 1), north = max(y - 1, 0), south = min(y + 1, H - 1);
    auto z = [&](int row, int column) { return heights[row * W + column]; };
    float falling = z(south, east) - z(north, west), rising = z(north, east) - z(south, west);
    float dx = scale * (falling + rising + 2 * (z(y, east) - z(y, west)));
    float dy = scale * (falling - rising + 2 * (z(south, x) - z(north, x)));
    float light;
    if constexpr (FIXED(1)) {
        float facing = dy * sun.sin_azimuth - dx * sun.cos_azimuth;
        light = (sun.cos_zenith + sun.sin_zenith * facing) * rsqrtf(1 + dx * dx + dy * dy);
    } else {
        float slope = atanf(sqrtf(dx * dx + dy * dy)), aspect = atan2f(dy, -dx);
        light = sun.cos_zenith * cosf(slope) + sun.sin_zenith * sinf(slope) * cosf(sun.azimuth - aspect);
    }
    shades[y * W + x] = 255 * fmaxf(light, 0);
}
int main() {
    auto heights = input(W * H), shades = output(W * H);
    Sun sun = {2.356f, sinf(2.356f), cosf(2.356f), sinf(0.785f), cosf(0.785f)};
    combinations<2>({"block-size", "fast-math"}, EACH {
        MASK;
        dim3 block(FIXED(0) ? 32 : 8, 8);
        measure(name, hillshade<F>, dim3(W / block.x, H / block.y), block, 0, heights, shades, sun, 0.5f);
    });
}
