"""The terms that the page defines. Its script links each to the places that use it."""

from typing import NamedTuple

from ncuinsight.render.labels import CONFIDENCES


class Term(NamedTuple):
    """`pattern` finds the term between word boundaries, in either case, in Python and in JavaScript."""

    name: str
    pattern: str
    meaning: str


TERMS = (
    Term("Atomic", r"atomics?", "An update that no other thread may interrupt, so updates to one address take turns."),
    Term(
        "Bank conflict",
        r"bank conflicts?",
        "Threads of a warp ask one of shared memory's 32 banks for different words, and are served one after another.",
    ),
    Term(
        "Barrier",
        r"barriers?",
        "A point, such as __syncthreads(), at which a block's warps wait for the slowest of them.",
    ),
    Term("Block", r"blocks?", "A group of threads that starts on one SM and stays there. Triton calls it a program."),
    Term(
        "Bytes in flight",
        r"in flight",
        "Data that was asked for and has not yet arrived. By Little's law, saturating DRAM takes its bandwidth "
        "times its latency.",
    ),
    Term(
        "Capacity miss",
        r"capacity miss(?:es)?|cache pressure",
        "Data that was in a cache is evicted before it is read again, because the resident warps together use more"
        " than fits.",
    ),
    Term("Carve-out", r"carve-outs?", "The part of an SM's L1 that is set aside as shared memory. The rest is cache."),
    Term(
        "Coalescing",
        r"(?:un)?coalesc\w+",
        "A warp's threads access neighbouring addresses, so that it needs few sectors and uses all their bytes.",
    ),
    Term(
        "Compute-bound", r"compute-bound", "An arithmetic pipe, or instruction issue, is saturated and sets the speed."
    ),
    Term(
        "Confidence",
        r"confidence",
        " ".join(f"{level.capitalize()}: {meaning}." for level, meaning in CONFIDENCES.items()),
    ),
    Term(
        "Divergence",
        r"diverge(?:s|d|nt|nce)?",
        "Threads of one warp take different branches, which then run one after the other.",
    ),
    Term("DRAM", r"DRAM", "The GPU's main memory, HBM or GDDR, which holds global and local memory."),
    Term(
        "FP64",
        r"FP64|double precision",
        "Arithmetic on doubles: half the FP32 rate on most data-centre GPUs, and a 32nd or less on the others.",
    ),
    Term(
        "Global memory",
        r"global(?=[ -](?:memory|or local|access|load|store))",
        "The memory that all threads can reach. It lies in DRAM, behind L1 and L2.",
    ),
    Term("Grid", r"grids?", "All the blocks of one launch."),
    Term("Hit rate", r"hit rates?", "The share of requests that a cache answers itself."),
    Term(
        "ILP",
        r"ILP|instruction-level parallelism",
        "Instruction-level parallelism: independent work within one thread, which hides latency as more warps would.",
    ),
    Term(
        "Instruction issue",
        r"instruction issue|issue slots",
        "Each of an SM's schedulers starts at most one instruction per cycle, whichever pipe it is for.",
    ),
    Term("L1", r"L1", "The small cache inside each SM, shared by the warps that run there."),
    Term("L2", r"L2", "The larger cache between all the SMs and DRAM."),
    Term(
        "Latency",
        r"latency(?:-bound)?",
        "The wait between asking for a result and getting it. A kernel is latency-bound if no unit is saturated "
        "and too little other work hides that wait.",
    ),
    Term(
        "Local memory",
        r"local[ -]memory",
        "A thread's private data that is not in registers: spills, and arrays indexed at run time. It is as slow "
        "as global memory.",
    ),
    Term("Memory-bound", r"memory-bound", "The bandwidth of DRAM or of a cache is saturated and sets the speed."),
    Term("NVTX", r"NVTX", "NVIDIA's annotations, with which a program names ranges of its own work."),
    Term(
        "Occupancy",
        r"occupancy",
        "The share of an SM's warp slots in use. Theoretical is what the launch's registers, shared memory and "
        "block size allow; achieved is the average that was measured.",
    ),
    Term(
        "Pipe",
        r"pipes?",
        "The hardware for one kind of instruction, such as FP32 arithmetic. The special-function pipe (XU) also "
        "converts between types.",
    ),
    Term(
        "ptxas",
        r"ptxas",
        "The last stage of the CUDA compiler. With -Xptxas -v it prints each kernel's registers and spills.",
    ),
    Term(
        "Register", r"registers?", "A thread's fastest storage. The more each thread takes, the fewer warps fit an SM."
    ),
    Term(
        "Roof",
        r"roofs?",
        "The most that a unit sustains in practice, somewhat under its nominal peak. At the roof, more warps only "
        "queue.",
    ),
    Term(
        "Roofline",
        r"roofline",
        "Arithmetic per second against arithmetic per byte. DRAM bandwidth caps it on the slope, and the "
        "arithmetic peak on the level.",
    ),
    Term(
        "Samples",
        r"samples",
        "The profiler notes, at intervals, the instruction that a warp is at and what it waits for. A line's share"
        " of them is its share of the warps' time.",
    ),
    Term(
        "Sector", r"sectors?", "The 32 bytes in which caches and DRAM move data. Scattered accesses waste most of each."
    ),
    Term(
        "Shared memory",
        r"shared[ -]memory",
        "Fast storage for one block. The more each block takes, the fewer fit an SM.",
    ),
    Term(
        "SM", r"SMs?", "A streaming multiprocessor: one of the GPU's cores, with its own registers, L1 and schedulers."
    ),
    Term(
        "Speed of Light",
        r"Speed of Light|peak",
        "Nsight Compute's name for a unit's utilisation, in percent of its nominal peak.",
    ),
    Term(
        "Spill", r"spill(?:s|ed|ing)?", "Values that do not fit in registers go to local memory, which is far slower."
    ),
    Term("Stall", r"stall(?:s|ed|ing)?", "A cycle in which a warp cannot issue its next instruction."),
    Term(
        "Tensor core",
        r"tensor[ -](?:cores?|pipe)",
        "The SM's unit for small matrix products, many times faster at them than the FP32 pipe.",
    ),
    Term("Warp", r"warps?", "32 threads that run in step. While one warp waits, the SM can run another."),
    Term(
        "Wave",
        r"waves?|tail effect",
        "As many blocks as the GPU holds at once. A last, partial wave leaves SMs idle: the tail effect.",
    ),
    Term(
        "Wavefront",
        r"wavefronts?",
        "One pass of shared memory or L1 over a warp's request. Each bank conflict adds one.",
    ),
)
