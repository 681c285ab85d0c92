"""The counters that a capture lacks although it has the rest of their section.

A counter that is absent reads as no work, which takes a limit away and so raises a gain. ncu collects a section whole,
so such gaps come from hand-picked metrics and damaged files, and no gain is given for those.
"""

from ncuinsight.perf.run import Run

# Counters that every version of ncu gives together, or not at all.
_SECTIONS = (
    "duration_ns elapsed_cycles sm_active_cycles compute_throughput_pct memory_throughput_pct l1_throughput_pct "
    "l2_throughput_pct dram_throughput_pct achieved_warps_per_sm",
    "stall_selected stall_not_selected stall_wait stall_long_scoreboard stall_short_scoreboard stall_barrier "
    "stall_mio_throttle stall_lg_throttle stall_math_pipe_throttle stall_dispatch_stall stall_no_instruction "
    "stall_drain cycles_per_instruction threads_per_instruction useful_threads_per_instruction",
    "issue_active_pct pipe_fp32_pct pipe_fp64_pct pipe_special_pct pipe_integer_pct pipe_convergence_pct "
    "pipe_address_pct pipe_load_store_pct",
    "instructions global_load_requests global_atomic_requests global_reduction_requests global_load_sectors "
    "global_store_sectors global_load_hit_sectors local_load_requests local_load_sectors local_store_sectors "
    "local_load_hit_sectors shared_wavefronts shared_pipe_pct l2_to_l1_bytes l1_to_l2_bytes l2_read_requests "
    "l2_atomic_pct dram_read_bytes dram_write_bytes global_store_requests",
    "global_atomic_sectors global_reduction_sectors",
    "shared_loads shared_stores shared_atomic_wavefronts",
    "global_sectors global_sectors_ideal global_lines shared_access_wavefronts shared_ideal_wavefronts branches",
    "fadd_per_cycle fmul_per_cycle ffma_per_cycle",
    "l2_atomic_max_pct l2_tags_max_pct l2_throughput_max_pct",
    "load_bytes_per_sector store_bytes_per_sector",
)
_KEYS = [section.split() for section in _SECTIONS]


def find_gaps(run: Run) -> tuple[str, ...]:
    has_dram = run.limits.sm is None or run.limits.sm.has_dram_counters
    gaps: list[str] = []
    for keys in _KEYS:
        absent = [key for key in keys if not run.has(key) and (has_dram or not key.startswith("dram_"))]
        if 2 * len(absent) <= len(keys):
            gaps += absent
    return tuple(gaps)
