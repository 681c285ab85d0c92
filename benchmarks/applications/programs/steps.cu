// The C++ steps that the whole-program estimates were fitted to: many short launches, and chains over large arrays.
#include <utility>
#include "step_timing.cuh"

#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
#define RUN(kernel, n, ...) kernel<<<(n) / 256, 256, 0, stream>>>(__VA_ARGS__)
constexpr int LARGE = 1 << 25, WIDTH = 256;

__global__ void jacobi(const float *u, float *v) {
    THREAD + WIDTH;
    v[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - WIDTH] + u[i + WIDTH]);
}
__global__ void edges(float *u) { THREAD; u[i * WIDTH] = 1; }
template <int Degree> __global__ void horner(const float *x, float *y) {
    THREAD;
    float v = x[i], sum = 1;
#pragma unroll
    for (int k = 0; k < Degree; ++k) sum = sum * v + k;
    y[i] = sum * 0.001f;
}
template <int... Degrees> void horners(int n, float *u, float *v, std::integer_sequence<int, Degrees...>) {
    ((RUN(horner<4 * Degrees>, n, u, v), std::swap(u, v)), ...);
}
__global__ void squares(const float *x, float *sum, int n) {
    THREAD;
    float own = 0;
    for (; i < n; i += gridDim.x * blockDim.x) own += x[i] * x[i];
    for (int lanes = 16; lanes; lanes /= 2) own += __shfl_down_sync(~0u, own, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}
__global__ void shrink(const float *sum, float *x) { THREAD; x[i] *= rsqrtf(1 + *sum); }

// Each operation is a kernel of its own; the one after a group runs them on one element, and stores what is needed.
using V = float4;
__device__ V blend(float a, V x, V y) { return {a * x.x + y.x, a * x.y + y.y, a * x.z + y.z, a * x.w + y.w}; }
__device__ V product(V x, V y) { return {x.x * y.x, x.y * y.y, x.z * y.z, x.w * y.w}; }
__device__ V positive(V x) { return {fmaxf(x.x, 0), fmaxf(x.y, 0), fmaxf(x.z, 0), fmaxf(x.w, 0)}; }
__global__ void kick(const V *force, V *speed) { THREAD; speed[i] = blend(0.1f, force[i], speed[i]); }
__global__ void drift(const V *speed, V *place) { THREAD; place[i] = blend(0.2f, speed[i], place[i]); }
__global__ void kick_drift(const V *force, V *speed, V *place) {
    THREAD;
    V v = blend(0.1f, force[i], speed[i]), p = place[i];
    speed[i] = v, place[i] = blend(0.2f, v, p);
}
__global__ void expose(const V *x, V *y) { THREAD; y[i] = blend(1.5f, x[i], {1, 1, 1, 1}); }
__global__ void rectify(V *y) { THREAD; y[i] = positive(y[i]); }
__global__ void contrast(V *y) { THREAD; y[i] = product(y[i], y[i]); }
__global__ void tint(V *y) { THREAD; y[i] = product(y[i], {0.9f, 0.8f, 0.7f, 1}); }
__global__ void develop(const V *x, V *y) {
    THREAD;
    V v = positive(blend(1.5f, x[i], {1, 1, 1, 1}));
    y[i] = product(product(v, v), {0.9f, 0.8f, 0.7f, 1});
}
__global__ void gate(const V *x, const V *g, V *t) { THREAD; t[i] = product(x[i], g[i]); }
__global__ void residual(const V *t, V *y) { THREAD; y[i] = blend(1, t[i], y[i]); }
__global__ void gated_residual(const V *x, const V *g, V *y) {
    THREAD;
    y[i] = blend(1, positive(product(x[i], g[i])), y[i]);
}

__global__ void difference(const float *x, const float *y, float *d) { THREAD; d[i] = x[i] - y[i]; }
__global__ void weigh(const float *w, float *d) { THREAD; d[i] *= w[i]; }
__global__ void distance(const float *x, const float *y, const float *w, float *sum, int n) {
    THREAD;
    float own = 0;
    for (; i < n; i += gridDim.x * blockDim.x) own += (x[i] - y[i]) * w[i] * (x[i] - y[i]) * w[i];
    for (int lanes = 16; lanes; lanes /= 2) own += __shfl_down_sync(~0u, own, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
}
__global__ void average(const float *g, float *m) { THREAD; m[i] = 0.9f * m[i] + 0.1f * g[i]; }
__global__ void spread(const float *g, float *s) { THREAD; s[i] = 0.99f * s[i] + 0.01f * g[i] * g[i]; }
__global__ void descend(const float *m, const float *s, float *w) { THREAD; w[i] -= m[i] * rsqrtf(s[i] + 1); }
__global__ void adam(const float *g, float *m, float *s, float *w) {
    THREAD;
    float mean = 0.9f * m[i] + 0.1f * g[i], square = 0.99f * s[i] + 0.01f * g[i] * g[i], weight = w[i];
    m[i] = mean, s[i] = square, w[i] = weight - mean * rsqrtf(square + 1);
}
__global__ void widen(const float *x, double *y) { THREAD; y[i] = 0.5 * x[i]; }
__global__ void accumulate(const double *y, double *total) { THREAD; total[i] += y[i]; }
__global__ void widen_accumulate(const float *x, double *total) { THREAD; total[i] += 0.5 * x[i]; }

int main(int argc, char **argv) {
    V *a = zeros<V>(LARGE / 2), *b = zeros<V>(LARGE / 2), *c = zeros<V>(LARGE / 2), *d = zeros<V>(LARGE / 2);
    float *u = (float *)a, *v = (float *)b, *w = (float *)c, *x = (float *)d, *sum = zeros<float>(1);
    auto relax = [&](int rows, int sweeps) {
        for (int k = 0; k < sweeps; ++k) RUN(jacobi, rows * WIDTH, u, v), RUN(edges, rows, v), std::swap(u, v);
    };
    auto move = [&](int n) { RUN(kick, n, a, b), RUN(drift, n, b, c); };
    auto normalise = [&](int n) { RUN(squares, 1 << 14, u, sum, n), RUN(shrink, n, sum, u); };
    const int n = LARGE / 4, resident = 1 << 18;
    std::map<std::string, Program> programs = {
        {"small_plate", {[&] { relax(256, 30); }}},
        {"larger_plate", {[&] { relax(8192, 15); }}},
        {"largest_plate", {[&] { relax(24576, 10); }}},
        {"few_sweeps", {[&] { relax(2048, 4); }}},
        {"few_particles", {[&] { for (int k = 0; k < 20; ++k) move(1 << 15); }}},
        {"more_particles", {[&] { for (int k = 0; k < 15; ++k) move(1 << 18); }}},
        {"polynomials", {[&] { horners(1 << 19, u, v, std::make_integer_sequence<int, 24>()); }}},
        {"power_method", {[&] { for (int k = 0; k < 15; ++k) normalise(1 << 18); }}},
        {"many_particles", {[&] { move(n); }, [&] { RUN(kick_drift, n, a, b, c); }}},
        {"photograph",
         {[&] { RUN(expose, n, a, b), RUN(rectify, n, b), RUN(contrast, n, b), RUN(tint, n, b); },
          [&] { RUN(develop, n, a, b); }}},
        {"gated_layer",
         {[&] { RUN(gate, n, a, b, c), RUN(rectify, n, c), RUN(residual, n, c, d); },
          [&] { RUN(gated_residual, n, a, b, d); }}},
        {"misfit",
         {[&] { RUN(difference, LARGE, u, v, x), RUN(weigh, LARGE, w, x), RUN(squares, resident, x, sum, LARGE); },
          [&] { RUN(distance, resident, u, v, w, sum, LARGE); }}},
        {"optimiser",
         {[&] { RUN(average, LARGE, u, v), RUN(spread, LARGE, u, w), RUN(descend, LARGE, v, w, x); },
          [&] { RUN(adam, LARGE, u, v, w, x); }}},
        {"running_total",
         {[&] { RUN(widen, LARGE, u, (double *)b), RUN(accumulate, LARGE, (double *)b, (double *)c); },
          [&] { RUN(widen_accumulate, LARGE, u, (double *)c); }}},
    };
    std::map<std::string, std::function<Program()>> makers;
    for (auto &[name, program] : programs) makers[name] = [program = program] { return program; };
    return run(argc, argv, makers);
}
