// Sphere-traces the depth of a gyroid: a lane waits for its warp's longest ray, and blocks hold 1,024 threads.
#include "fixes.cuh"
constexpr int W = 2048, H = 2048, RAYS_EACH = 8, MAX_STEPS = 96;
constexpr float FAR = 24, TOUCH = 0.002f;

// A lower bound on the distance to the surface, from the point at depth t along a ray.
__device__ inline float clearance(float3 eye, float2 slope, float t) {
    float x = eye.x + t * slope.x, y = eye.y + t * slope.y, z = eye.z + t;
    return 0.45f * (0.9f - __sinf(x) * __cosf(y) - __sinf(y) * __cosf(z) - __sinf(z) * __cosf(x));
}

__device__ inline float2 slope_of(unsigned pixel) {
    return {pixel % W * (1.6f / W) - 0.8f, pixel / W * (1.6f / H) - 0.8f};
}

template <int F> __global__ void sphere_trace(float3 eye, float* __restrict__ depths) {
    int pixel = THREAD, steps = 0;
    float2 slope = slope_of(pixel);
    float t = 0;
    auto advance = [&] {
        float d = clearance(eye, slope, t);
        t += d;
        return ++steps == MAX_STEPS || d < TOUCH || t > FAR;
    };
    auto next_ray = [&] {
        depths[pixel] = fminf(t, FAR);
        pixel += THREADS;
        slope = slope_of(pixel), t = 0, steps = 0;
    };
    if constexpr (FIXED(0)) {
        // The warp steps together, and a lane whose ray has ended starts its next one at once.
        while (__any_sync(~0u, pixel < W * H))
            if (pixel < W * H && advance()) next_ray();
    } else {
        while (pixel < W * H) {
            while (!advance()) {}
            next_ray();
        }
    }
}

int main() {
    auto depths = output(W * H);
    combinations<2>({"divergence", "block-size"}, EACH { MASK; int block = FIXED(1) ? 128 : 1024;
        measure(name, sphere_trace<F>, W * H / RAYS_EACH / block, block, 0, make_float3(-0.7f, -0.5f, -0.9f), depths);
    });
}
