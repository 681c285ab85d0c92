"""What the code is made of: the kinds of instruction and access that tell one flaw from another."""

from ncuinsight.model.catalogue.metric import OF_ACTIVE, OF_ELAPSED, Metric, metric


def _opcodes(key: str, title: str, *opcodes: str) -> Metric:
    """Only a binary report or a source page splits this metric by opcode. Those after the colon are added up."""
    return metric(key, "", title, f"sass__inst_executed_per_opcode:{'+'.join(opcodes)}")


def _variants(key: str, title: str, *patterns: str) -> Metric:
    """The same for opcodes with their modifiers, such as LDG.E.U8, by shell patterns."""
    return metric(key, "", title, f"sass__inst_executed_per_opcode_with_modifier_all:{'+'.join(patterns)}")


METRICS = (
    _variants("narrow_loads", "Global loads of one or two bytes", "LDG.*[US]8*", "LDG.*[US]16*"),
    _variants("vector_loads", "Global loads of 16 bytes or more", "LDG.*.128*", "LDG.*.256*"),
    _variants("double_conversions", "Conversions to and from double", "[FI]2[FI].*F64*"),
    _variants("float_conversions", "Conversions between float and double", "F2F.*F64*"),
    _variants("integer_divisions", "Integer divisions by a variable", "I2F*.RP*"),
    _variants("approximations", "Fast math functions", "MUFU.SIN", "MUFU.COS", "MUFU.LG2", "MUFU.SQRT", "MUFU.TANH*"),
    _variants("range_reductions", "Roundings inside sinf, cosf and powf", "F2I.NTZ", "FRND", "FRND.TRUNC"),
    _opcodes("special_functions", "Special-function instructions", "MUFU"),
    _opcodes("byte_products", "Dot products of bytes", "IDP"),
    _opcodes("barriers_executed", "Barrier instructions", "BAR"),
    _opcodes("generic_accesses", "Loads and stores by generic address", "LD", "ST"),
    _opcodes("register_moves", "Moves between registers", "MOV"),
    metric("branches", "", "Branch instructions", "smsp__inst_executed_op_branch.sum"),
    metric("async_copies", "", "Asynchronous copies to shared memory", "smsp__inst_executed_op_ldgsts.sum"),
    metric("spill_instructions", "", "Spill instructions", "sass__inst_executed_register_spilling"),
    metric("pipe_address_pct", "%", "Barrier and indexed-constant pipe", f"sm__inst_executed_pipe_adu.avg.{OF_ACTIVE}"),
    metric("constant_loads", "", "Loads of constants into registers", "idc__requests.sum"),
    metric("pipe_convergence_pct", "%", "Convergence pipe", f"sm__inst_executed_pipe_cbu.avg.{OF_ACTIVE}"),
    metric("pipe_uniform_pct", "%", "Uniform pipe", f"sm__inst_executed_pipe_uniform.avg.{OF_ACTIVE}"),
    metric(
        "l1_requests_to_l2_pct", "%", "L1's requests to L2", f"l1tex__m_l1tex2xbar_req_cycles_active.avg.{OF_ELAPSED}"
    ),
    metric("global_lines", "", "Cache lines that global accesses touched", "memory_l1_tag_requests_global"),
    metric(
        "store_bytes_per_sector",
        "",
        "Bytes used of each 32 stored",
        "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio",
    ),
    metric("local_load_requests", "", "Local load requests", "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"),
    metric("local_store_requests", "", "Local store requests", "l1tex__t_requests_pipe_lsu_mem_local_op_st.sum"),
    metric(
        "global_atomic_sectors",
        "",
        "Sectors of global atomics that return a value",
        "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum",
    ),
    metric(
        "global_reduction_sectors",
        "",
        "Sectors of global atomics that return nothing",
        "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum",
    ),
    metric("shared_access_wavefronts", "", "Wavefronts that shared accesses took", "memory_l1_wavefronts_shared"),
    metric("shared_ideal_wavefronts", "", "Wavefronts that shared accesses need", "memory_l1_wavefronts_shared_ideal"),
    metric(
        "shared_atomic_wavefronts",
        "",
        "Wavefronts of shared-memory atomics",
        "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum",
    ),
)
