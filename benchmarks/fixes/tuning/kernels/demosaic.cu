// Edge-directed demosaicing of a Bayer image: neighbouring threads sit on different colours, and it is built with -G.
#include "fixes.cuh"
constexpr int WIDTH = 4096, HEIGHT = 3072, PITCH = WIDTH + 64, WHITE = 4095;
__device__ unsigned short clip(int v) { return min(max(v, 0), WHITE); }
__device__ ushort4 at_green(const unsigned short* p, bool red_row) {
    int centre = p[0];
    int along = (p[-1] + p[1]) / 2 + (2 * centre - p[-2] - p[2]) / 4;
    int across = (p[-PITCH] + p[PITCH]) / 2 + (2 * centre - p[-2 * PITCH] - p[2 * PITCH]) / 4;
    return {clip(red_row ? along : across), clip(centre), clip(red_row ? across : along), WHITE};
}
__device__ ushort4 at_red_or_blue(const unsigned short* p, bool red_row) {
    int centre = p[0], bend_x = 2 * centre - p[-2] - p[2], bend_y = 2 * centre - p[-2 * PITCH] - p[2 * PITCH];
    int west = p[-1], east = p[1], north = p[-PITCH], south = p[PITCH];
    bool flat_in_x = abs(west - east) + abs(bend_x) < abs(north - south) + abs(bend_y);
    int green = (flat_in_x ? 2 * (west + east) + bend_x : 2 * (north + south) + bend_y) / 4;
    int opposite = (p[-PITCH - 1] + p[-PITCH + 1] + p[PITCH - 1] + p[PITCH + 1]) / 4 + 3 * (bend_x + bend_y) / 16;
    return {clip(red_row ? centre : opposite), clip(green), clip(red_row ? opposite : centre), WHITE};
}
template <int F> __global__ void demosaic(const unsigned short* __restrict__ raw, ushort4* __restrict__ colour) {
    int x = THREAD * (FIXED(0) ? 2 : 1), y = blockIdx.y * blockDim.y + threadIdx.y, odd = y % 2;
    const unsigned short* p = raw + (y + 2) * PITCH + x + 32;
    ushort4* to = colour + y * WIDTH + x;
    if constexpr (FIXED(0)) {
        // A thread takes one site of each kind.
        ushort4 green = at_green(p + 1 - odd, !odd), other = at_red_or_blue(p + odd, !odd);
        to[1 - odd] = green, to[odd] = other;
    } else if (x % 2 != odd) {
        *to = at_green(p, !odd);
    } else {
        *to = at_red_or_blue(p, !odd);
    }
}
int main() {
    auto raw = input<unsigned short>((HEIGHT + 4) * PITCH, WHITE + 1);
    auto colour = (ushort4*)output<unsigned short>(WIDTH * HEIGHT * 4);
    combinations<2>({"divergence", "debug-build"}, EACH {
        MASK;
        measure(name, demosaic<F>, dim3(WIDTH / (FIXED(0) ? 128 : 64), HEIGHT / 4), dim3(64, 4), 0, raw, colour);
    });
}
