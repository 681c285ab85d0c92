// steps NAME: times a step as it is, as a CUDA graph, and with its chain fused, in ns. `steps NAME once` runs one step.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
#define RUN(kernel, n, ...) kernel<<<(n) / 256, 256, 0, stream>>>(__VA_ARGS__)
constexpr int LARGE = 1 << 25, WIDTH = 256;

__global__ void jacobi(const float *u, float *v) {
    THREAD + WIDTH;
    v[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - WIDTH] + u[i + WIDTH]);
}
__global__ void edges(float *u) { THREAD; u[i * WIDTH] = 1; }

// Each operation is a kernel of its own; `fused` runs them on one element, and stores what is needed later.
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

struct Program {
    std::function<void()> step, fused;
};

long median_ns(const std::function<void()> &step) {
    std::vector<long> times;
    for (int repeat = 0; repeat < 101; ++repeat) {
        auto start = std::chrono::steady_clock::now();
        step(), cudaDeviceSynchronize();
        times.push_back(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main(int argc, char **argv) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    V *a, *b, *c, *d;
    for (V **array : {&a, &b, &c, &d}) cudaMalloc(array, 4L * LARGE), cudaMemset(*array, 0, 4L * LARGE);
    float *u = (float *)a, *v = (float *)b;
    auto relax = [&](int rows, int sweeps) {
        for (int k = 0; k < sweeps; ++k) RUN(jacobi, rows * WIDTH, u, v), RUN(edges, rows, v), std::swap(u, v);
    };
    auto move = [&](int n) { RUN(kick, n, a, b), RUN(drift, n, b, c); };
    const int n = LARGE / 4;
    std::map<std::string, Program> programs = {
        {"small_plate", {[&] { relax(256, 30); }}},
        {"larger_plate", {[&] { relax(8192, 15); }}},
        {"few_particles", {[&] { for (int k = 0; k < 20; ++k) move(1 << 15); }}},
        {"many_particles", {[&] { move(n); }, [&] { RUN(kick_drift, n, a, b, c); }}},
        {"photograph",
         {[&] { RUN(expose, n, a, b), RUN(rectify, n, b), RUN(contrast, n, b), RUN(tint, n, b); },
          [&] { RUN(develop, n, a, b); }}},
        {"gated_layer",
         {[&] { RUN(gate, n, a, b, c), RUN(rectify, n, c), RUN(residual, n, c, d); },
          [&] { RUN(gated_residual, n, a, b, d); }}},
    };
    Program program = programs.at(argv[1]);
    program.step();
    if (argc > 2) return cudaDeviceSynchronize();
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), program.step(), cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&replay, graph);
    printf("{\"none\": %ld", median_ns(program.step));
    printf(", \"cuda-graph\": %ld", median_ns([&] { cudaGraphLaunch(replay, stream); }));
    if (program.fused) printf(", \"fuse\": %ld", median_ns(program.fused));
    puts("}");
    return cudaGetLastError();
}
