"""The calibration's section on fixes: how far a typical fix goes. benchmarks/fixes/fit.py writes it."""

from msgspec import Struct


class Fixes(Struct, frozen=True):
    # The latency that a full unit hides.
    loads_in_flight: float  # that a warp overlaps
    unqueued_own: float  # the share of its other waits that is not queueing
    # By fix.
    lines_per_request: float  # coalesce: rows that are not aligned take more than one
    whole_line_cost: float  # what a byte costs L2 in a whole line, against one in a scattered sector
    conflict_wait: float  # bank-conflicts: how much of the conflicts' cycles a warp feels as latency
    reindexing: float  # further instructions for each access: none with padded rows, several with a swizzle
    regrouped_lanes: float  # divergence: the share of the idle threads that get work
    double_overhead: float  # further instructions for each double operation
    atomics_left: float  # atomics: that still reach L2
    array_instructions: float  # local-memory: that go with each access to an indexed array
    local_wait: float  # the weight of a local load's latency, which seldom overlaps, against a global one's
    uncapped_registers: float  # that spilling code wants, over those that it has
    uncapped_per_spill: float  # and more for the spills' share of its instructions
    uncapped_overlap: float  # a warp's latency falls as this power of the blocks that then fit
    least_widening: float  # wider-loads: the factor on bytes in flight where loads are 16 bytes already
    access_instructions: float  # for each load or store, with its address
    thread_instructions: float  # to start a thread and find its place
    global_reuse: float  # reuse: the factor by which reads of global memory fall
    shared_reuse: float  # and of a tile in shared memory
    reuse_wait_power: float
    barriers_left: float  # barriers: of those that a loop executes
    barrier_wait_left: float  # and of the wait at them
    tree_step_instructions: float  # that shuffles save for each barrier of a tree
    tree_loop_instructions: float  # and more where its loop is not unrolled
    slow_path_instructions: float  # fast-math: for each special-function instruction of an exact division or root
    polynomial_instructions: float  # and for each term of a sine's, a logarithm's or a power's polynomial
    slow_path_share: float  # and the most of the arithmetic that goes
    tensor_instructions: float  # tensor-cores: the share of the instructions that is left
    tensor_shared: float  # and the reads of shared memory, for each multiply-add that a warp made
    optimised_instructions: float  # debug-build: the share of the instructions that is left
    # What a gain of 2.7x adds to each side of its range, as a logarithm.
    edited_below: float  # where the kernel keeps its structure
    edited_above: float
    rebuilt_below: float  # where the fix reorganises it
    rebuilt_above: float
