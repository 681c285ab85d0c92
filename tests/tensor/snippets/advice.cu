// Uses each call, type and attribute that the advice for CUDA C++ names. It is compiled, and never run.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <math.h>
#include <mma.h>

#include <cub/block/block_reduce.cuh>

__device__ __noinline__ float shape(float x) {
  return __expf(x) + __logf(x) + __sinf(x) + __fdividef(x, 3) + rsqrtf(x) + sqrtf(x) + expf(x) + powf(x, 2) * float(M_PI);
}

__global__ void __launch_bounds__(256, 4) reduce(const float4* __restrict__ in, float* out) {
  __shared__ float tile[32][33];
  __shared__ cub::BlockReduce<float, 256>::TempStorage storage;
  int row = threadIdx.y, col = threadIdx.x % blockDim.x;
  tile[row][col ^ row] = shape(in[col].x);
  __syncthreads();
  float sum = __shfl_down_sync(~0u, tile[col][row], 1) + __shfl_up_sync(~0u, tile[row][col], 1);
  atomicAdd(out, cub::BlockReduce<float, 256>(storage).Sum(sum));
}

__global__ void __maxnreg__(64) multiply(const uint4* in, float* out, int4, uchar4, double2, half2) {
  using namespace nvcuda;
  __shared__ uint4 tile[32];
  __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  nvcuda::wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, signed char, wmma::col_major> b;
  wmma::load_matrix_sync(a, reinterpret_cast<half*>(tile), 16);
  wmma::load_matrix_sync(b, reinterpret_cast<signed char*>(tile), 16);
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  out[0] = float(a.x[0]) + b.x[0];
}

int count_resident_blocks() {
  int blocks = 0;
  cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reduce, 256, 0);
  return blocks + CUDA_R_16F + CUDA_R_8I;
}
