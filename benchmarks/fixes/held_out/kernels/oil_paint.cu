// Paints each pixel in the commonest tone of its 7x7 window: tallies are a local array, and taps are global loads.
#include "fixes.cuh"
constexpr int W = 2560, H = 1440, RADIUS = 3, TONES = 32, TILE_W = 32, TILE_H = 8, BLOCK = TILE_W * TILE_H;

template <int F> __global__ void oil_paint(const unsigned char* __restrict__ image, unsigned char* __restrict__ out) {
    constexpr int SPAN_W = TILE_W + 2 * RADIUS, SPAN_H = TILE_H + 2 * RADIUS;
    __shared__ unsigned char tile[SPAN_H][SPAN_W];
    __shared__ unsigned shared_tallies[TONES][BLOCK];
    unsigned local_tallies[TONES];
    int left = blockIdx.x * TILE_W, top = blockIdx.y * TILE_H, tx = threadIdx.x, ty = threadIdx.y;
    // A tally has its count in the high half, and the sum of its pixels in the low half.
    auto tally = [&](int tone) -> unsigned& {
        if constexpr (FIXED(0)) return shared_tallies[tone][ty * TILE_W + tx];
        else return local_tallies[tone];
    };
    auto pixel = [&](int x, int y) { return image[min(max(y, 0), H - 1) * W + min(max(x, 0), W - 1)]; };
    if constexpr (FIXED(1)) {
        for (int k = ty * TILE_W + tx; k < SPAN_W * SPAN_H; k += BLOCK)
            tile[k / SPAN_W][k % SPAN_W] = pixel(left + k % SPAN_W - RADIUS, top + k / SPAN_W - RADIUS);
        __syncthreads();
    }
    for (int tone = 0; tone < TONES; tone++) tally(tone) = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            unsigned value;
            if constexpr (FIXED(1)) value = tile[ty + dy + RADIUS][tx + dx + RADIUS];
            else value = pixel(left + tx + dx, top + ty + dy);
            tally(value / (256 / TONES)) += 0x10000 + value;
        }
    unsigned best = 0;
    for (int tone = 0; tone < TONES; tone++) best = max(best, tally(tone));
    out[(top + ty) * W + left + tx] = (best & 0xffff) / (best >> 16);
}

int main() {
    // Ramps with some grain, so that a window holds a few tones.
    auto shade = [](unsigned i) { return (i % W / 3 + i / W / 2 + mix(i) % 48) % 256; };
    auto image = input_from<unsigned char>(W * H, shade);
    auto out = output<unsigned char>(W * H);
    combinations<2>({"local-memory", "reuse"}, EACH { MASK;
        measure(name, oil_paint<F>, dim3(W / TILE_W, H / TILE_H), dim3(TILE_W, TILE_H), 0, image, out); });
}
