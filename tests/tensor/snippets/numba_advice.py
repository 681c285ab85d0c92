"""Uses each call that the advice for Numba names. It is compiled, and never run."""

import numba
from numba import cuda, float32


def kernel(a, bins):
    x, y = cuda.grid(2)
    tile, own = cuda.shared.array((32, 33), float32), cuda.local.array(4, float32)
    for k in range(4):
        own[k] = a[y, x + k * cuda.gridsize(1)]
    tile[cuda.threadIdx.y, cuda.threadIdx.x] = numba.float32(0.5) * own[x % 4] / own[0] + float32(0)
    cuda.syncthreads()
    cuda.atomic.add(bins, 0, cuda.shfl_down_sync(0xFFFFFFFF, tile[cuda.threadIdx.x, 0], 16))


launchable = cuda.jit(fastmath=True, lineinfo=True, max_registers=64)(kernel)
ptx, _ = cuda.compile_ptx(kernel, (float32[:, ::1], float32[::1]), fastmath=True, lineinfo=True, cc=(9, 0))
assert "shfl" in ptx and ".f64" not in ptx
