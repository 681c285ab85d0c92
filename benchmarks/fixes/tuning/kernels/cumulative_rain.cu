// Running totals of rows of 1,024 by shuffles, with one element for each thread.
#include "fixes.cuh"
constexpr int ROWS = 16000, WIDTH = 1024;
// The sum of the values that the block's earlier threads hold.
__device__ float sum_before(float own) {
    __shared__ float totals[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float v = own;
    for (int d = 1; d < 32; d *= 2) {
        float below = __shfl_up_sync(~0u, v, d);
        if (lane >= d) v += below;
    }
    if (lane == 31) totals[warp] = v;
    __syncthreads();
    return v - own + warp_sum(lane < warp ? totals[lane] : 0.f);
}
template <int F> __global__ void cumulative_rain(const float* in, float* out) {
    if constexpr (FIXED(0)) {
        float4 v = ((const float4*)in)[THREAD];
        v.y += v.x, v.z += v.y, v.w += v.z;
        float before = sum_before(v.w);
        ((float4*)out)[THREAD] = {before + v.x, before + v.y, before + v.z, before + v.w};
    } else {
        float v = in[THREAD];
        out[THREAD] = sum_before(v) + v;
    }
}
int main() {
    auto in = input(ROWS * WIDTH), out = output(ROWS * WIDTH);
    combinations<1>({"wider-loads"}, EACH {
        MASK;
        measure(name, cumulative_rain<F>, ROWS, FIXED(0) ? WIDTH / 4 : WIDTH, 0, in, out);
    });
}
