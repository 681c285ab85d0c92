"""Kinds of SASS instruction, from Volta to Blackwell, after the lists in NVIDIA's "CUDA Binary Utilities"."""

from ncuinsight.model.code import Operation


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The space is None where the address is generic.
MEMORY: dict[str, tuple[Operation, str | None]] = {
    "LDG": ("load", "global"),
    "LDGSTS": ("load", "global"),
    "LDS": ("load", "shared"),
    "LDSM": ("load", "shared"),
    "LDL": ("load", "local"),
    "LD": ("load", None),
    "STG": ("store", "global"),
    "STS": ("store", "shared"),
    "STSM": ("store", "shared"),
    "STL": ("store", "local"),
    "ST": ("store", None),
    "ATOMG": ("atomic", "global"),
    "REDG": ("atomic", "global"),
    "RED": ("atomic", "global"),
    "ATOMS": ("atomic", "shared"),
    "ATOM": ("atomic", None),
}
TEXTURE = _names("TEX TLD TLD4 TXD SULD")
# Memory that we do not follow: surfaces, bulk copies, tensor memory and other blocks' shared memory.
OTHER_MEMORY = _names(
    "SUST SURED SUATOM UTMALDG UTMASTG UTMAREDG UTMAPF UTMACCTL UTMACMDFLUSH UBLKCP UBLKPF UBLKRED UTCCP LDTM STTM "
    "STAS REDAS CCTL QSPC"
)
CONSTANT_LOADS = _names("LDC ULDC LDCU")
MOVES = _names("MOV MOV32I R2UR S2R S2UR CS2R CS2UR LEPC NOP P2R R2P UP2UR UR2UP") | CONSTANT_LOADS
CONVERSIONS = _names("F2F F2FP F2I F2IP I2F I2FP I2I I2IP FRND")
INTEGER = _names(
    "IADD IADD3 IADD32I VIADD IMAD IMUL IMUL32I LEA LOP LOP3 LOP32I PLOP3 SHF SHL SHR SGXT PRMT SEL ISETP IABS IMNMX "
    "VIMNMX VIMNMX3 VIADDMNMX POPC FLO BREV BMSK IDP VABSDIFF VABSDIFF4"
)
FLOAT = _names(
    "FADD FADD2 FADD32I FMUL FMUL2 FMUL32I FFMA FFMA2 FFMA32I FMNMX FMNMX3 FSEL FSET FSETP FCHK FSWZADD MUFU "
    "DADD DMUL DFMA DSETP DMNMX HADD2 HMUL2 HFMA2 HMNMX2 VHMNMX HSET2 HSETP2"
)
MATRIX = _names("HMMA IMMA DMMA BMMA QMMA OMMA")
ASYNC_MATRIX = _names("HGMMA IGMMA QGMMA BGMMA UTCHMMA UTCIMMA UTCQMMA UTCOMMA")
EXCHANGES = _names("SHFL VOTE VOTEU MATCH REDUX CREDUX ELECT MOVM")
JUMPS = _names("BRA JMP")
INDIRECT_JUMPS = _names("BRX BRXU JMX JMXU")
ENDS = _names("EXIT RET KILL BPT")
CONTROL = JUMPS | INDIRECT_JUMPS | ENDS | _names("CALL BSSY BSYNC BREAK BMOV YIELD")
SYNCHRONISATION = _names(
    "BAR B2R WARPSYNC ENDCOLLECTIVE MEMBAR FENCE ERRBAR CGAERRBAR DEPBAR LDGDEPBAR ARRIVES SYNCS NANOSLEEP WARPGROUP "
    "UCGABAR_ARV UCGABAR_WAIT UTCBAR UTCATOMSWS USETMAXREG ACQBULK PREEXIT"
)

# An instruction of the uniform datapath is named as its twin, after a U.
COMPUTING = MOVES | CONVERSIONS | INTEGER | FLOAT
KNOWN = COMPUTING.union(MEMORY, TEXTURE, OTHER_MEMORY, MATRIX, ASYNC_MATRIX, EXCHANGES, CONTROL, SYNCHRONISATION)
WITHOUT_RESULT = (CONTROL | SYNCHRONISATION | _names("NOP")) - _names("BMOV B2R SYNCS UTCATOMSWS")

ADDITIONS = _names("IADD IADD3 IADD32I VIADD FADD FADD2 FADD32I DADD HADD2")
# Their third operand is added to the product of the first two. LEA adds its second to its first, shifted.
MULTIPLY_ADDS = _names("IMAD FFMA FFMA2 FFMA32I DFMA HFMA2 IDP VABSDIFF VABSDIFF4") | MATRIX | ASYNC_MATRIX
PRODUCTS = _names("FMUL FMUL2 FMUL32I DMUL HMUL2")
COMPARISONS = _names("ISETP FSETP DSETP HSETP2 PLOP3")
SELECTIONS = _names("SEL FSEL IMNMX VIMNMX VIMNMX3 FMNMX FMNMX3 DMNMX HMNMX2 VHMNMX")
