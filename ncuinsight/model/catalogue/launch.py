"""The launch, its resources and occupancy, and the device it ran on."""

from ncuinsight.model.catalogue.metric import OF_ACTIVE, metric

METRICS = (
    metric("duration_ns", "ns", "Duration", "gpu__time_duration.sum", "gpu__time_duration.avg"),
    metric("achieved_occupancy_pct", "%", "Achieved occupancy", f"sm__warps_active.avg.{OF_ACTIVE}"),
    metric("theoretical_occupancy_pct", "%", "Theoretical occupancy", "sm__maximum_warps_per_active_cycle_pct"),
    metric("achieved_warps_per_sm", "", "Achieved warps per SM", "sm__warps_active.avg.per_cycle_active"),
    metric("theoretical_warps_per_sm", "", "Theoretical warps per SM", "sm__maximum_warps_avg_per_active_cycle"),
    metric("block_size", "", "Threads per block", "launch__block_size"),
    metric("grid_size", "", "Blocks in the grid", "launch__grid_size"),
    metric("cluster_size", "", "Blocks per cluster", "launch__cluster_size"),
    metric("max_active_clusters", "", "Clusters that fit at once", "launch__cluster_max_active"),
    metric("waves_per_sm", "", "Waves", "launch__waves_per_multiprocessor"),
    metric("registers_per_thread", "", "Registers per thread", "launch__registers_per_thread"),
    metric("barrier_count", "", "Barriers per block", "launch__barrier_count"),
    metric("static_shared_bytes", "byte", "Static shared memory per block", "launch__shared_mem_per_block_static"),
    metric("dynamic_shared_bytes", "byte", "Dynamic shared memory per block", "launch__shared_mem_per_block_dynamic"),
    metric("driver_shared_bytes", "byte", "Driver shared memory per block", "launch__shared_mem_per_block_driver"),
    metric(
        "allocated_shared_bytes", "byte", "Allocated shared memory per block", "launch__shared_mem_per_block_allocated"
    ),
    metric("carve_out_bytes", "byte", "Shared-memory carve-out", "launch__shared_mem_config_size"),
    metric("block_limit_blocks", "", "Blocks per SM that the hardware allows", "launch__occupancy_limit_blocks"),
    metric("block_limit_registers", "", "Blocks per SM that registers allow", "launch__occupancy_limit_registers"),
    metric("block_limit_shared", "", "Blocks per SM that shared memory allows", "launch__occupancy_limit_shared_mem"),
    metric("block_limit_warps", "", "Blocks per SM that warp slots allow", "launch__occupancy_limit_warps"),
    metric("block_limit_barriers", "", "Blocks per SM that barriers allow", "launch__occupancy_limit_barriers"),
    metric("sm_count", "", "SMs", "launch__sm_count", "device__attribute_multiprocessor_count"),
    metric("max_warps_per_sm", "", "Most warps per SM", "device__attribute_max_warps_per_multiprocessor"),
    metric("max_blocks_per_sm", "", "Most blocks per SM", "device__attribute_max_blocks_per_multiprocessor"),
    metric("registers_per_sm", "", "Registers per SM", "device__attribute_max_registers_per_multiprocessor"),
    metric("schedulers_per_sm", "", "Schedulers per SM", "device__attribute_num_schedulers_per_multiprocessor"),
    metric(
        "max_shared_per_sm_bytes",
        "byte",
        "Most shared memory per SM",
        "device__attribute_max_shared_memory_per_multiprocessor",
    ),
    metric(
        "reserved_shared_bytes",
        "byte",
        "Shared memory reserved per block",
        "device__attribute_reserved_shared_memory_per_block",
    ),
    metric("l2_size_bytes", "byte", "L2 size", "device__attribute_l2_cache_size"),
    metric("sm_clock_hz", "hz", "SM clock", "gpc__cycles_elapsed.avg.per_second", "sm__cycles_elapsed.avg.per_second"),
    metric("dram_clock_hz", "hz", "DRAM clock", "dram__cycles_elapsed.avg.per_second"),
    metric("replay_passes", "", "Replay passes", "profiler__replayer_passes"),
)
