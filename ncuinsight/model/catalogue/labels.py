"""The labels under which ncu's details page prints metrics, in every version seen."""

from ncuinsight.model.catalogue.metric import OF_ACTIVE, OF_ELAPSED
from ncuinsight.model.catalogue.stalls import STALL_TITLES

_NAMES = {
    "gpu__time_duration.sum": ("Duration",),
    "dram__cycles_elapsed.avg.per_second": ("DRAM Frequency", "Memory Frequency"),
    "gpc__cycles_elapsed.avg.per_second": ("SM Frequency",),
    "gpc__cycles_elapsed.max": ("Elapsed Cycles",),
    f"gpu__compute_memory_throughput.avg.{OF_ELAPSED}": ("Memory Throughput", "Memory [%]", "SOL Memory"),
    f"gpu__dram_throughput.avg.{OF_ELAPSED}": ("DRAM Throughput", "SOL FB", "SOL DRAM"),
    f"l1tex__throughput.avg.{OF_ACTIVE}": ("L1/TEX Cache Throughput", "SOL TEX", "SOL L1/TEX Cache"),
    f"lts__throughput.avg.{OF_ELAPSED}": ("L2 Cache Throughput", "L2 Throughput", "SOL L2", "SOL L2 Cache"),
    f"sm__throughput.avg.{OF_ELAPSED}": ("Compute (SM) Throughput", "Compute (SM) [%]", "SM [%]", "SOL SM"),
    "sm__cycles_active.avg": ("SM Active Cycles", "Average SM Active Cycles"),
    "sm__inst_executed.avg.per_cycle_active": ("Executed Ipc Active",),
    "derived__local_spilling_requests": ("Local Memory Spilling Requests",),
    "dram__bytes.sum.per_second": ("DRAM Bandwidth",),
    "l1tex__t_sector_hit_rate.pct": ("L1/TEX Hit Rate", "L1 Hit Rate"),
    "lts__t_sector_hit_rate.pct": ("L2 Hit Rate",),
    f"sm__memory_throughput.avg.{OF_ELAPSED}": ("Mem Pipes Busy",),
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio": ("Average Bytes Per Sector For Global Loads",),
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio": ("Average Bytes Per Sector For Global Stores",),
    f"smsp__issue_active.avg.{OF_ACTIVE}": ("One or More Eligible",),
    "smsp__warps_active.avg.per_cycle_active": ("Active Warps Per Scheduler",),
    "smsp__warps_eligible.avg.per_cycle_active": ("Eligible Warps Per Scheduler",),
    "smsp__average_warp_latency_per_inst_issued.ratio": ("Warp Cycles Per Issued Instruction",),
    "smsp__thread_inst_executed_per_inst_executed.ratio": ("Avg. Active Threads Per Warp",),
    "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio": ("Avg. Not Predicated Off Threads Per Warp",),
    "smsp__inst_executed.sum": ("Executed Instructions",),
    "inst_executed": ("Instructions Executed",),
    "smsp__inst_issued.sum": ("Issued Instructions",),
    "launch__block_size": ("Block Size",),
    "launch__grid_size": ("Grid Size",),
    "launch__cluster_size": ("Cluster Size",),
    "launch__cluster_max_active": ("Max Active Clusters",),
    "launch__registers_per_thread": ("Registers Per Thread",),
    "launch__barrier_count": ("Block Barrier Count",),
    "launch__shared_mem_config_size": ("Shared Memory Configuration Size",),
    "launch__shared_mem_per_block_driver": ("Driver Shared Memory Per Block",),
    "launch__shared_mem_per_block_dynamic": ("Dynamic Shared Memory Per Block",),
    "launch__shared_mem_per_block_static": ("Static Shared Memory Per Block",),
    "launch__sm_count": ("# SMs",),
    "launch__waves_per_multiprocessor": ("Waves Per SM",),
    "launch__occupancy_limit_barriers": ("Block Limit Barriers",),
    "launch__occupancy_limit_blocks": ("Block Limit SM",),
    "launch__occupancy_limit_registers": ("Block Limit Registers",),
    "launch__occupancy_limit_shared_mem": ("Block Limit Shared Mem",),
    "launch__occupancy_limit_warps": ("Block Limit Warps",),
    "sm__maximum_warps_avg_per_active_cycle": ("Theoretical Active Warps per SM", "Theoretical Active Warps/SM"),
    "sm__maximum_warps_per_active_cycle_pct": ("Theoretical Occupancy",),
    f"sm__warps_active.avg.{OF_ACTIVE}": ("Achieved Occupancy",),
    "sm__warps_active.avg.per_cycle_active": ("Achieved Active Warps Per SM", "Achieved Active Warps/SM"),
    "dram__cycles_active.avg": ("Average DRAM Active Cycles",),
    "dram__cycles_elapsed.sum": ("Total DRAM Elapsed Cycles",),
    "lts__cycles_active.avg": ("Average L2 Active Cycles",),
    "lts__cycles_elapsed.sum": ("Total L2 Elapsed Cycles", "L2 Elapsed Cycles"),
    "sm__cycles_elapsed.sum": ("Total SM Elapsed Cycles",),
    "smsp__cycles_active.avg": ("Average SMSP Active Cycles",),
    "derived__memory_l1_wavefronts_shared_excessive": ("L1 Wavefronts Shared Excessive",),
    "memory_l1_wavefronts_shared": ("L1 Wavefronts Shared",),
    "memory_l1_wavefronts_shared_ideal": ("L1 Wavefronts Shared Ideal",),
    "memory_l1_tag_requests_global": ("L1 Tag Requests Global",),
    "smsp__inst_executed_op_branch.sum": ("Branch Instructions",),
    "memory_l2_theoretical_sectors_global": ("L2 Theoretical Sectors Global",),
    "memory_l2_theoretical_sectors_global_ideal": ("L2 Theoretical Sectors Global Ideal",),
    "smsp__sass_average_branch_targets_threads_uniform.pct": ("Branch Efficiency",),
    # Each heads six rows, of which the first is the count.
    "sm__ops_path_tensor_src_fp16.sum": ("Src:fp16",),
    "sm__ops_path_tensor_src_fp16_dst_fp32.sum": ("Src:fp16 Dst:fp32",),
    "sm__ops_path_tensor_src_bf16_dst_fp32.sum": ("Src:bf16 Dst:fp32",),
    "sm__ops_path_tensor_src_tf32_dst_fp32.sum": ("Src:tf32 Dst:fp32",),
    "sm__ops_path_tensor_src_fp8_sparsity_off.sum": ("Src:fp8 Sparsity:off",),
    "sm__ops_path_tensor_src_int8.sum": ("Src:int8",),
}

LABELS = {label: name for name, labels in _NAMES.items() for label in labels}
LABELS |= {
    "Selected" if reason == "selected" else f"Stall {reason.replace('_', ' ')}": (
        f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"
    )
    for reason in STALL_TITLES
}
LABELS |= {
    f"Predicated-On {operation} Thread Instructions Executed Per Cycle": (
        f"smsp__sass_thread_inst_executed_op_{operation.lower()}_pred_on.sum.per_cycle_elapsed"
    )
    for operation in ("FADD", "FMUL", "FFMA", "DADD", "DMUL", "DFMA")
}
LABELS |= {
    f"Theoretical Predicated-On {operation} Thread Instructions Executed": (
        f"sm__sass_thread_inst_executed_op_{operation.lower()}_pred_on.sum.peak_sustained"
    )
    for operation in ("FFMA", "DFMA")
}

# The same label is a share of the peak in one section and a rate in another.
RATE_LABELS = {"Memory Throughput": "dram__bytes.sum.per_second", "DRAM Throughput": "dram__bytes.sum.per_second"}

# A breakdown row spells its metric out: "L2: D Sectors" is lts__d_sectors.
BREAKDOWN_UNITS = {"SM": "sm", "L1": "l1tex", "L2": "lts", "DRAM": "dram"}

# A pipe's label repeats in up to four tables: by busy cycles or by instructions, over active or elapsed cycles.
PIPE_CYCLE_LABELS = {
    "FMA": "sm__pipe_fma_cycles_active",
    "ALU": "sm__pipe_alu_cycles_active",
    "FP64": "sm__pipe_fp64_cycles_active",
    "Tensor (All)": "sm__pipe_tensor_cycles_active",
    "Tensor (FP)": "sm__pipe_tensor_op_hmma_cycles_active",
    "Tensor (DP)": "sm__pipe_tensor_op_dmma_cycles_active",
}
PIPE_INSTRUCTION_LABELS = {
    "FMA": "sm__inst_executed_pipe_fma",
    "ALU": "sm__inst_executed_pipe_alu",
    "FP64": "sm__inst_executed_pipe_fp64",
    "FP16": "sm__inst_executed_pipe_fp16",
    "FMA (FP16)": "sm__inst_executed_pipe_fma_type_fp16",
    "Tensor (Warp Group)": "sm__inst_executed_pipe_tensor_op_gmma",
    "LSU": "sm__inst_executed_pipe_lsu",
    "XU": "sm__inst_executed_pipe_xu",
    "ADU": "sm__inst_executed_pipe_adu",
    "CBU": "sm__inst_executed_pipe_cbu",
    "Uniform": "sm__inst_executed_pipe_uniform",
}
