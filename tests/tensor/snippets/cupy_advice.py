"""Uses each call that the advice for CuPy names. Arrays need a GPU, so the functions that take them are not called."""

import cupy
from cupy_backends.cuda.libs import nvrtc

SOURCE = """extern "C" __global__ void transpose(float4* a) {
    __shared__ float tile[32][33];
    tile[threadIdx.y][threadIdx.x] = a[threadIdx.x].x;
    __syncthreads();
    a[threadIdx.x].y = tile[threadIdx.x][threadIdx.y];
}"""
raw = cupy.RawKernel(SOURCE, "transpose")
fast = cupy.ElementwiseKernel("float32 x", "float32 y", "y = expf(x) * 0.5f", "fast", options=("--use_fast_math",))
fused = cupy.fuse(lambda x: 2 * x + 1)
functions = (cupy.ascontiguousarray, cupy.add.reduceat, cupy.matmul, cupy.float32)
nvrtc.compileProgram(nvrtc.createProgram(SOURCE, "advice.cu", (), ()), [*fast.kwargs["options"], "-arch=sm_90"])
