// The main function of a set of programs. With no argument it lists them. NAME runs one warm step between
// cudaProfilerStart and Stop. `NAME time` prints the step's nanoseconds as it is, as a CUDA graph, and fused.
#pragma once
#include <cuda_profiler_api.h>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

inline cudaStream_t stream;

struct Program {
    std::function<void()> step, fused;
};

template <class T> T *zeros(size_t count) {
    T *array;
    cudaMalloc(&array, count * sizeof(T)), cudaMemset(array, 0, count * sizeof(T));
    return array;
}

inline long median_ns(const std::function<void()> &step) {
    std::vector<long> times;
    for (int repeat = 0; repeat < 101; ++repeat) {
        auto start = std::chrono::steady_clock::now();
        step(), cudaDeviceSynchronize();
        times.push_back(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

inline int run(int argc, char **argv, const std::map<std::string, std::function<Program()>> &programs) {
    if (argc < 2) {
        for (auto &entry : programs) puts(entry.first.c_str());
        return 0;
    }
    cudaStreamCreate(&stream);
    Program program = programs.at(argv[1])();
    program.step(), cudaDeviceSynchronize();
    if (argc < 3) {
        cudaProfilerStart(), program.step(), cudaDeviceSynchronize(), cudaProfilerStop();
        return cudaGetLastError();
    }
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
