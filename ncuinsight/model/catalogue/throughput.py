"""How busy each unit was, and how evenly."""

from ncuinsight.model.catalogue.metric import OF_ACTIVE, OF_ELAPSED, metric

METRICS = (
    metric("compute_throughput_pct", "%", "Compute throughput", f"sm__throughput.avg.{OF_ELAPSED}"),
    metric("memory_throughput_pct", "%", "Memory throughput", f"gpu__compute_memory_throughput.avg.{OF_ELAPSED}"),
    metric(
        "dram_throughput_pct",
        "%",
        "DRAM throughput",
        f"gpu__dram_throughput.avg.{OF_ELAPSED}",
        f"dram__throughput.avg.{OF_ELAPSED}",
    ),
    metric("l2_throughput_pct", "%", "L2 throughput", f"lts__throughput.avg.{OF_ELAPSED}"),
    metric("l2_throughput_max_pct", "%", "Busiest L2 slice", f"lts__throughput.max.{OF_ELAPSED}"),
    metric("l2_output_pct", "%", "L2 output to the SMs", f"lts__lts2xbar_cycles_active.avg.{OF_ELAPSED}"),
    metric("l2_tags_max_pct", "%", "Busiest L2 slice's tag look-ups", f"lts__t_tag_requests.max.{OF_ELAPSED}"),
    metric("l2_tags_pct", "%", "L2 tag look-ups", f"lts__t_tag_requests.avg.{OF_ELAPSED}"),
    metric("l2_read_requests", "", "Read requests to L2", "lts__t_requests_srcunit_tex_op_read.sum"),
    metric(
        "local_load_hit_sectors",
        "",
        "Local load sectors found in L1",
        "l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum",
    ),
    metric("l2_atomic_pct", "%", "L2 atomic unit", f"lts__d_atomic_input_cycles_active.avg.{OF_ELAPSED}"),
    metric("l2_atomic_max_pct", "%", "Busiest L2 atomic unit", f"lts__d_atomic_input_cycles_active.max.{OF_ELAPSED}"),
    metric("l1_throughput_pct", "%", "L1 throughput", f"l1tex__throughput.avg.{OF_ACTIVE}"),
    metric(
        "l1_data_pipe_pct", "%", "L1 and shared-memory data pipe", f"l1tex__data_pipe_lsu_wavefronts.avg.{OF_ELAPSED}"
    ),
    metric(
        "shared_pipe_pct", "%", "Shared-memory pipe", f"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.{OF_ELAPSED}"
    ),
    metric("memory_pipes_pct", "%", "Memory instruction pipes", f"sm__memory_throughput.avg.{OF_ELAPSED}"),
    metric("sm_busy_pct", "%", "Busiest instruction pipe", f"sm__instruction_throughput.avg.{OF_ACTIVE}"),
    metric(
        "issue_active_pct",
        "%",
        "Issue slots used",
        f"smsp__issue_active.avg.{OF_ACTIVE}",
        f"sm__inst_issued.avg.{OF_ACTIVE}",
    ),
    metric(
        "pipe_fp32_pct",
        "%",
        "FP32 pipe",
        f"sm__pipe_fma_cycles_active.avg.{OF_ACTIVE}",
        f"sm__inst_executed_pipe_fma.avg.{OF_ACTIVE}",
    ),
    metric(
        "pipe_fp32_heavy_pct",
        "%",
        "FP32 and integer-multiply pipe",
        f"sm__pipe_fmaheavy_cycles_active.avg.{OF_ELAPSED}",
    ),
    metric(
        "pipe_fp16_pct",
        "%",
        "FP16 pipe",
        f"sm__inst_executed_pipe_fp16.avg.{OF_ACTIVE}",
        f"sm__inst_executed_pipe_fma_type_fp16.avg.{OF_ACTIVE}",
    ),
    metric(
        "pipe_fp64_pct",
        "%",
        "FP64 pipe",
        f"sm__pipe_fp64_cycles_active.avg.{OF_ACTIVE}",
        f"sm__inst_executed_pipe_fp64.avg.{OF_ACTIVE}",
    ),
    metric(
        "pipe_integer_pct",
        "%",
        "Integer and logic pipe",
        f"sm__pipe_alu_cycles_active.avg.{OF_ACTIVE}",
        f"sm__inst_executed_pipe_alu.avg.{OF_ACTIVE}",
    ),
    metric("pipe_special_pct", "%", "Special-function pipe", f"sm__inst_executed_pipe_xu.avg.{OF_ACTIVE}"),
    metric(
        "pipe_tensor_pct",
        "%",
        "Tensor pipe",
        f"sm__pipe_tensor_cycles_active.avg.{OF_ACTIVE}",
        f"sm__pipe_tensor_cycles_active_v2.avg.{OF_ACTIVE}",
        f"sm__pipe_tensor_op_hmma_cycles_active.avg.{OF_ACTIVE}",
    ),
    metric(
        "pipe_matrix_pct",
        "%",
        "Tensor pipe, matrix instructions",
        f"sm__pipe_tensor_type_hmma_hgmma_qgmma_imma_igmma_bmma_bgmma_cycles_active.avg.{OF_ELAPSED}",
    ),
    metric(
        "pipe_matrix_fp64_pct",
        "%",
        "Tensor pipe, FP64 matrix instructions",
        f"sm__pipe_tensor_op_dmma_cycles_active.avg.{OF_ACTIVE}",
    ),
    *(
        metric(
            f"tensor_{source}_to_fp32_pct",
            "%",
            f"Tensor pipe, {source.upper()} with FP32 accumulation",
            f"sm__ops_path_tensor_src_{source}_dst_fp32_sparsity_off.avg.{OF_ELAPSED}",
            f"sm__ops_path_tensor_src_{source}_dst_fp32_sparsity_off.avg.{OF_ACTIVE}",
        )
        for source in ("fp16", "bf16")
    ),
    metric("pipe_wgmma_pct", "%", "wgmma instructions", f"sm__inst_executed_pipe_tensor_op_gmma.avg.{OF_ACTIVE}"),
    metric("pipe_tcgen05_pct", "%", "tcgen05 pipe", f"sm__pipe_tc_cycles_active.avg.{OF_ACTIVE}"),
    metric("pipe_load_store_pct", "%", "Load and store pipe", f"sm__inst_executed_pipe_lsu.avg.{OF_ACTIVE}"),
    metric("elapsed_cycles", "cycle", "Elapsed cycles", "gpc__cycles_elapsed.max", "sm__cycles_elapsed.max"),
    metric("sm_active_cycles", "cycle", "Cycles an SM was active", "sm__cycles_active.avg"),
    metric("sm_active_cycles_max", "cycle", "Cycles the busiest SM was active", "sm__cycles_active.max"),
    metric("sm_active_cycles_min", "cycle", "Cycles the idlest SM was active", "sm__cycles_active.min"),
    metric("sm_elapsed_cycles_total", "cycle", "Elapsed cycles of all SMs", "sm__cycles_elapsed.sum"),
    metric("scheduler_active_cycles", "cycle", "Cycles a scheduler was active", "smsp__cycles_active.avg"),
    metric("l2_active_cycles", "cycle", "Cycles an L2 slice was active", "lts__cycles_active.avg"),
    metric("l2_active_cycles_max", "cycle", "Cycles the busiest L2 slice was active", "lts__cycles_active.max"),
    metric("l2_elapsed_cycles_total", "cycle", "Elapsed cycles of all L2 slices", "lts__cycles_elapsed.sum"),
    metric("dram_active_cycles", "cycle", "Cycles a DRAM channel was active", "dram__cycles_active.avg"),
    metric("dram_elapsed_cycles_total", "cycle", "Elapsed cycles of all DRAM channels", "dram__cycles_elapsed.sum"),
)
