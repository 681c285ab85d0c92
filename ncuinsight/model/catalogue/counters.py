"""What the kernel executed, and the memory traffic that it caused."""

from ncuinsight.model.catalogue.metric import Metric, metric


def _tensor_operations(kind: str, title: str, *paths: str) -> Metric:
    """Name a count of tensor operations. On some chips a full capture splits it, and we read the dense part."""
    names = (f"sm__ops_path_tensor_src_{path}{part}.sum" for path in paths for part in ("", "_sparsity_off"))
    return metric(f"tensor_{kind}_operations", "", title, *names)


METRICS = (
    metric(
        "instructions",
        "",
        "Warp instructions executed",
        "smsp__inst_executed.sum",
        "sm__inst_executed.sum",
        "inst_executed",
    ),
    metric("instructions_max", "", "Warp instructions of the busiest scheduler", "smsp__inst_executed.max"),
    metric("instructions_issued", "", "Warp instructions issued", "smsp__inst_issued.sum"),
    metric("ipc", "", "Instructions per cycle per SM", "sm__inst_executed.avg.per_cycle_active"),
    metric(
        "cycles_per_instruction",
        "cycle",
        "Warp cycles per instruction",
        "smsp__average_warp_latency_per_inst_issued.ratio",
        "smsp__average_warps_active_per_issue_active.ratio",
    ),
    metric("warps_per_scheduler", "", "Active warps per scheduler", "smsp__warps_active.avg.per_cycle_active"),
    metric("eligible_warps", "", "Ready warps per scheduler", "smsp__warps_eligible.avg.per_cycle_active"),
    metric(
        "threads_per_instruction", "", "Active threads per warp", "smsp__thread_inst_executed_per_inst_executed.ratio"
    ),
    metric(
        "useful_threads_per_instruction",
        "",
        "Threads per warp not predicated off",
        "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio",
    ),
    metric(
        "branch_efficiency_pct",
        "%",
        "Branches taken by a whole warp",
        "smsp__sass_average_branch_targets_threads_uniform.pct",
    ),
    metric(
        "fadd_per_cycle",
        "",
        "FP32 adds per cycle",
        "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed",
    ),
    metric(
        "fmul_per_cycle",
        "",
        "FP32 multiplies per cycle",
        "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed",
    ),
    metric(
        "ffma_per_cycle",
        "",
        "FP32 multiply-adds per cycle",
        "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed",
    ),
    metric(
        "dadd_per_cycle",
        "",
        "FP64 adds per cycle",
        "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed",
    ),
    metric(
        "dmul_per_cycle",
        "",
        "FP64 multiplies per cycle",
        "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed",
    ),
    metric(
        "dfma_per_cycle",
        "",
        "FP64 multiply-adds per cycle",
        "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed",
    ),
    *(
        metric(
            f"{op}_peak_per_cycle",
            "",
            f"Most {precision} multiply-adds per cycle",
            f"sm__sass_thread_inst_executed_op_{op}_pred_on.sum.peak_sustained",
        )
        for op, precision in (("ffma", "FP32"), ("dfma", "FP64"))
    ),
    *(
        metric(
            f"{op}2_per_cycle",
            "",
            f"Paired FP32 {title} per cycle",
            f"smsp__sass_thread_inst_executed_op_{op}2_pred_on.sum.per_cycle_elapsed",
        )
        for op, title in (("fadd", "adds"), ("fmul", "multiplies"), ("ffma", "multiply-adds"))
    ),
    _tensor_operations("fp16", "FP16 tensor operations", "fp16", "fp16_dst_fp32", "fp16_bf16_tf32_dst_fp32"),
    _tensor_operations("fp16_to_fp16", "FP16 tensor operations that accumulate in FP16", "fp16_dst_fp16"),
    _tensor_operations("bf16", "BF16 tensor operations", "bf16_dst_fp32"),
    _tensor_operations("tf32", "TF32 tensor operations", "tf32_dst_fp32"),
    _tensor_operations("fp8", "FP8 tensor operations", "fp8", "fp8_dst_fp32", "fp4_fp6_fp8_dst_fp32"),
    _tensor_operations("fp4", "FP4 tensor operations", "fp4_dst_fp32"),
    _tensor_operations("int8", "INT8 tensor operations", "int8"),
    metric("l1_hit_rate_pct", "%", "L1 hit rate", "l1tex__t_sector_hit_rate.pct"),
    metric("l2_hit_rate_pct", "%", "L2 hit rate", "lts__t_sector_hit_rate.pct"),
    metric("dram_bytes_per_second", "byte/s", "DRAM bandwidth", "dram__bytes.sum.per_second"),
    metric("dram_read_bytes", "byte", "Read from DRAM", "dram__bytes_read.sum", "dram__bytes_op_read.sum"),
    metric("dram_write_bytes", "byte", "Written to DRAM", "dram__bytes_write.sum", "dram__bytes_op_write.sum"),
    metric("l2_to_l1_bytes", "byte", "Data read from L2", "l1tex__m_xbar2l1tex_read_bytes.sum"),
    metric("tma_read_bytes", "byte", "Read by TMA", "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"),
    metric("l1_to_l2_bytes", "byte", "Written to L2", "l1tex__m_l1tex2xbar_write_bytes.sum"),
    metric(
        "host_memory_sectors",
        "",
        "Sectors to or from host memory",
        "lts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum",
        "syslts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum",
    ),
    metric("l2_read_sectors", "", "Sectors read from L2", "lts__t_sectors_srcunit_tex_op_read.sum"),
    metric("l2_write_sectors", "", "Sectors written to L2", "lts__t_sectors_srcunit_tex_op_write.sum"),
    metric("global_load_requests", "", "Global load requests", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
    metric("global_load_sectors", "", "Global load sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
    metric(
        "global_load_hit_sectors",
        "",
        "Global load sectors found in L1",
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
    ),
    metric("global_store_requests", "", "Global store requests", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"),
    metric("global_store_sectors", "", "Global store sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"),
    metric("global_sectors", "", "Global sectors touched", "memory_l2_theoretical_sectors_global"),
    metric(
        "global_sectors_ideal", "", "Global sectors needed if coalesced", "memory_l2_theoretical_sectors_global_ideal"
    ),
    metric(
        "load_bytes_per_sector",
        "",
        "Bytes used of each 32 loaded",
        "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio",
    ),
    metric("local_load_sectors", "", "Local load sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"),
    metric("local_store_sectors", "", "Local store sectors", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"),
    metric(
        "local_loads",
        "",
        "Local-memory loads",
        "smsp__sass_inst_executed_op_local_ld.sum",
        "sass__inst_executed_local_loads",
        "smsp__inst_executed_op_local_ld.sum",
    ),
    metric(
        "local_stores",
        "",
        "Local-memory stores",
        "smsp__sass_inst_executed_op_local_st.sum",
        "sass__inst_executed_local_stores",
        "smsp__inst_executed_op_local_st.sum",
    ),
    metric("spill_requests", "", "Spill requests", "derived__local_spilling_requests"),
    metric(
        "shared_loads",
        "",
        "Shared-memory loads",
        "smsp__sass_inst_executed_op_shared_ld.sum",
        "sass__inst_executed_shared_loads",
        "smsp__inst_executed_op_shared_ld.sum",
    ),
    metric(
        "shared_stores",
        "",
        "Shared-memory stores",
        "smsp__sass_inst_executed_op_shared_st.sum",
        "sass__inst_executed_shared_stores",
        "smsp__inst_executed_op_shared_st.sum",
    ),
    metric("shared_wavefronts", "", "Shared-memory wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"),
    metric(
        "shared_bank_conflicts",
        "",
        "Shared-memory bank conflicts",
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    ),
    metric(
        "shared_ldmatrix_bank_conflicts",
        "",
        "Bank conflicts in ldmatrix",
        *(f"{unit}__sass_l1tex_data_bank_conflicts_pipe_lsu_mem_shared_op_ldsm.sum" for unit in ("sm", "smsp")),
    ),
    metric(
        "shared_ldmatrix_wavefronts",
        "",
        "Shared-memory wavefronts of ldmatrix",
        *(f"{unit}__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldsm.sum" for unit in ("sm", "smsp")),
    ),
    *(
        entry
        for access, op in (("load", "ld"), ("store", "st"))
        for entry in (
            metric(
                f"shared_{access}_bank_conflicts",
                "",
                f"Bank conflicts in shared-memory {access}s",
                f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{op}.sum",
            ),
            metric(
                f"shared_{access}_wavefronts",
                "",
                f"Wavefronts of shared-memory {access}s",
                f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum",
            ),
            metric(
                f"{access}_sectors_per_request",
                "",
                f"Sectors per global {access} request",
                f"l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_{op}.ratio",
            ),
            metric(
                f"{access}_sector_use_pct",
                "%",
                f"Share of each sector that global {access}s use",
                f"smsp__sass_average_data_bytes_per_sector_mem_global_op_{op}.pct",
            ),
        )
    ),
    metric(
        "shared_excess_wavefronts",
        "",
        "Shared-memory wavefronts beyond the ideal",
        "derived__memory_l1_wavefronts_shared_excessive",
    ),
    metric("shared_atomics", "", "Shared-memory atomics", "smsp__inst_executed_op_shared_atom.sum"),
    metric(
        "global_atomic_requests",
        "",
        "Global atomics that return a value",
        "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum",
    ),
    metric(
        "global_reduction_requests",
        "",
        "Global atomics that return nothing",
        "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum",
    ),
)
