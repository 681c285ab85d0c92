// The Hough transform for lines: every vote is a global atomic, and only the lanes on an edge pixel vote.
#include "fixes.cuh"
constexpr int W = 2048, H = 1024, STRIP = 16 * W, BLOCK = 256;
constexpr int ANGLES = 192, GROUP = 8, BINS = 1152;  // a bin is two pixels wide, and the origin is the image's centre

// A block takes one strip of the image and one group of angles.
template <int F>
__global__ void hough_lines(const unsigned char* __restrict__ gradient, const float2* __restrict__ normals,
                            int threshold, int* votes) {
    __shared__ int block_votes[GROUP * BINS], queues[BLOCK / 32][64];
    votes += blockIdx.y * GROUP * BINS;
    if constexpr (FIXED(0)) {
        for (int k = threadIdx.x; k < GROUP * BINS; k += BLOCK) block_votes[k] = 0;
        __syncthreads();
    }
    float2 normal[GROUP];
#pragma unroll
    for (int a = 0; a < GROUP; a++) normal[a] = normals[blockIdx.y * GROUP + a];
    auto vote = [&](int pixel) {
        float x = 0.5f * (pixel % W - W / 2), y = 0.5f * (pixel / W - H / 2);
#pragma unroll
        for (int a = 0; a < GROUP; a++) {
            int bin = a * BINS + int(x * normal[a].x + y * normal[a].y + BINS / 2);
            if constexpr (FIXED(0)) atomicAdd(&block_votes[bin], 1);
            else atomicAdd(&votes[bin], 1);
        }
    };
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, queued = 0;
    for (int k = threadIdx.x; k < STRIP; k += BLOCK) {
        int pixel = blockIdx.x * STRIP + k;
        bool edge = gradient[pixel] >= threshold;
        if constexpr (FIXED(1)) {
            // Edge pixels wait in the warp's queue until there is one for every lane.
            unsigned edges = __ballot_sync(~0u, edge);
            if (edge) queues[warp][queued + __popc(edges & ((1u << lane) - 1))] = pixel;
            queued += __popc(edges);
            __syncwarp();
            if (queued >= 32) {
                queued -= 32;
                vote(queues[warp][queued + lane]);
                __syncwarp();
            }
        } else if (edge) {
            vote(pixel);
        }
    }
    if constexpr (FIXED(1))
        if (lane < queued) vote(queues[warp][lane]);
    if constexpr (FIXED(0)) {
        __syncthreads();
        for (int k = threadIdx.x; k < GROUP * BINS; k += BLOCK)
            if (block_votes[k]) atomicAdd(&votes[k], block_votes[k]);
    }
}

int main() {
    auto normals = input_from<float2>(ANGLES, [](int a) {
        float angle = 3.14159265f * a / ANGLES;
        return make_float2(cosf(angle), sinf(angle));
    });
    auto gradient = input<unsigned char>(W * H, 256);
    auto votes = output<int>(ANGLES * BINS);
    combinations<2>({"atomics", "divergence"}, EACH { MASK;
        measure(name, hough_lines<F>, dim3(W * H / STRIP, ANGLES / GROUP), BLOCK, 0, gradient, normals, 224, votes); });
}
