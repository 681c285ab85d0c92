"""Builds, times or profiles the cases whose names match. Needs a Hopper GPU, PyTorch and Triton.

Usage: capture.py prepare|time|profile REGEX
`prepare` builds the cases and checks their results, and comes first. Run `profile` under ncu.
"""

import json
import re
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import cases

mode, pattern = sys.argv[1:3]
names = [n for n in cases.CASES if re.search(pattern, n)]
OK = cases.BUILD / "ok"
OK.mkdir(parents=True, exist_ok=True)


def each(names, act):
    cases.setup()
    for name in names:
        try:
            cases.torch.manual_seed(0)
            run, error = cases.CASES[name]()
            run()
            cases.torch.cuda.synchronize()
            act(name, run, error)
        except Exception:
            print("FAILED", name, traceback.format_exc()[-500:], flush=True)
        run = error = None
        cases.torch.cuda.empty_cache()


if mode == "prepare":

    def nvcc(name):
        subprocess.run(
            [
                "nvcc",
                "-gencode=arch=compute_90a,code=sm_90a",
                "-O3",
                "-lineinfo",
                "-shared",
                "-Xcompiler",
                "-fPIC",
                "-cudart=static",
                *(f"-D{k}={v}" for k, v in cases.NVCC[name].items()),
                cases.HERE / "gemm.cu",
                "-o",
                f"{cases.BUILD}/{name}.so",
            ]
        )

    def check(group):
        for name in group:
            if name in cases.NVCC:
                nvcc(name)
        try:
            subprocess.run(
                [sys.executable, __file__, "check", "^(" + "|".join(map(re.escape, group)) + ")$"], timeout=70
            )
        except subprocess.TimeoutExpired:
            print("TIMEOUT", group)

    slow = [n for n in names if n.startswith("inductor")]
    rest = sorted((n for n in names if n not in slow), key=lambda n: n.startswith(("wgmma", "epilogue")))
    groups = [g for g in [slow[:2], slow[2:]] + [rest[i::14] for i in range(14)] if g]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(check, groups))
elif mode == "check":

    def act(name, run, error):
        e = error() if error else 0.0
        if e < 0.02:
            (OK / name).write_text(str(e))
        else:
            print("WRONG", name, e, flush=True)

    each(names, act)
else:

    def timed(name, run, error):
        ms = cases.triton.testing.do_bench(run, warmup=3, rep=15, return_mode="median")
        print(
            json.dumps({"case": name, "bench_ns": round(ms * 1e6), "error": float((OK / name).read_text())}),
            flush=True,
        )

    def profiled(name, run, error):
        cuda, start = cases.torch.cuda, time.time()
        cuda.profiler.start()
        cuda.nvtx.range_push(name)
        run()
        cuda.synchronize()
        cuda.nvtx.range_pop()
        cuda.profiler.stop()
        print("profiled", name, round(time.time() - start, 1), flush=True)

    each(names, timed if mode == "time" else profiled)
