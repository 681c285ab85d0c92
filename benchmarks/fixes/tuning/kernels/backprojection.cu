// Fan-beam backprojection of a CT slice: exact sines and divisions for every view, in blocks of 10x10.
#include "fixes.cuh"
constexpr int SIDE = 1000, VIEWS = 360, DETECTORS = 2048;
constexpr float SOURCE = 1800;  // pixels from the centre of rotation
template <int F> __global__ void backprojection(const float* __restrict__ sinogram, const float* __restrict__ angles, float* __restrict__ slice) {
    int column = THREAD, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= SIDE || row >= SIDE) return;
    float x = column - SIDE / 2, y = row - SIDE / 2, sum = 0;
    for (int view = 0; view < VIEWS; view++) {
        float sine, cosine;
        if (FIXED(0)) __sincosf(angles[view], &sine, &cosine);
        else sincosf(angles[view], &sine, &cosine);
        float depth = SOURCE + x * sine - y * cosine, zoom = FIXED(0) ? __fdividef(SOURCE, depth) : SOURCE / depth;
        float u = (x * cosine + y * sine) * zoom + DETECTORS / 2;
        int cell = u;
        const float* reading = sinogram + view * DETECTORS + cell;
        sum += zoom * zoom * (reading[0] + (u - cell) * (reading[1] - reading[0]));
    }
    slice[row * SIDE + column] = sum * (3.14159265f / VIEWS);
}
int main() {
    auto sinogram = input(VIEWS * DETECTORS), slice = output(SIDE * SIDE);
    auto angles = input_from<float>(VIEWS, [](int view) { return (view - VIEWS / 2) * (6.2831853f / VIEWS); });
    combinations<2>({"fast-math", "block-size"}, EACH {
        MASK;
        int edge = FIXED(1) ? 16 : 10, blocks = (SIDE + edge - 1) / edge;
        measure(name, backprojection<F>, dim3(blocks, blocks), dim3(edge, edge), 0, sinogram, angles, slice);
    });
}
