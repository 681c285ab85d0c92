"""The words for each fix, whatever the language: its name, its flaw, and how the counters show that."""

from collections.abc import Mapping
from dataclasses import dataclass

from ncuinsight.model.quantities import counted, number, percent, quantity, times


@dataclass(frozen=True, slots=True)
class Wording:
    """`action` and `flaw` can be a sentence's subject; `done` and `undone` are clauses about a pair's later run."""

    title: str
    action: str
    flaw: str
    done: str
    undone: str


def _coalescing(accesses: str) -> Wording:
    return Wording(
        "Coalescing",
        f"coalescing the {accesses}",
        "the uncoalesced access",
        f"its {accesses} are now better coalesced",
        f"its {accesses} are now less coalesced",
    )


def _local_memory(action: str, done: str, undone: str) -> Wording:
    return Wording("Local memory", action, "the local-memory traffic", done, undone)


def _grid(action: str, done: str, undone: str) -> Wording:
    return Wording("Filling the GPU", action, "the SMs' idle time", done, undone)


# By fix and form, or by fix alone.
_WORDINGS = {
    "coalesce": _coalescing("global accesses"),
    "coalesce/loads": _coalescing("loads"),
    "coalesce/stores": _coalescing("stores"),
    "coalesce/both": _coalescing("loads and stores"),
    "bank-conflicts": Wording(
        "Bank conflicts",
        "removing the bank conflicts",
        "the bank conflicts",
        "it has fewer shared-memory bank conflicts",
        "it has more shared-memory bank conflicts",
    ),
    "divergence": Wording(
        "Divergence", "removing the divergence", "the divergence", "its warps diverge less", "its warps diverge more"
    ),
    "precision": Wording(
        "Double precision",
        "removing the FP64 arithmetic",
        "the FP64 arithmetic",
        "it no longer computes in double precision",
        "it now computes in double precision",
    ),
    "atomics": Wording(
        "Atomics",
        "combining the atomics",
        "the atomic contention",
        "its atomic updates are now combined or spread out",
        "more of its atomic updates now contend",
    ),
    "wider-loads": Wording(
        "Wider loads",
        "keeping more loads in flight",
        "the wait for loads",
        "each thread now keeps more bytes in flight",
        "each thread now keeps fewer bytes in flight",
    ),
    "wider-loads/narrow": Wording(
        "Wider loads",
        "widening the loads",
        "the narrow loads",
        "its loads are now wider",
        "its loads are now narrower",
    ),
    "reuse": Wording(
        "Data reuse",
        "reusing loaded data on chip",
        "the repeated loads",
        "it now reuses loaded data on chip",
        "it now loads again what it used to keep on chip",
    ),
    "reuse/shared": Wording(
        "Data reuse",
        "reusing shared-memory values from registers",
        "the repeated shared-memory loads",
        "each thread now reuses more of what it loads from shared memory",
        "each thread now reuses less of what it loads from shared memory",
    ),
    "local-memory": _local_memory(
        "removing the local-memory accesses", "it uses less local memory", "it uses more local memory"
    ),
    "local-memory/spills": _local_memory("removing the register spills", "it spills less", "it spills registers"),
    "local-memory/array": _local_memory(
        "moving the array out of local memory",
        "an array moved out of local memory",
        "an array moved into local memory",
    ),
    "more-blocks": _grid(
        "splitting the work over more blocks",
        "its grid now fills more of the GPU",
        "its grid now fills less of the GPU",
    ),
    "more-blocks/last-wave": _grid(
        "evening out the last wave", "its last wave now leaves fewer SMs idle", "its last wave now leaves more SMs idle"
    ),
    "more-blocks/uneven": _grid(
        "balancing the blocks' work", "its blocks' work is now more even", "its blocks' work is now less even"
    ),
    "block-size": Wording(
        "Block size", "changing the block size", "the block size", "its block size changed", "its block size changed"
    ),
    "register-cap": Wording(
        "Register cap",
        "capping the registers",
        "the register count",
        "fewer registers let more warps fit",
        "more registers let fewer warps fit",
    ),
    "less-shared-memory": Wording(
        "Less shared memory",
        "using less shared memory",
        "the shared memory per block",
        "less shared memory lets more warps fit",
        "more shared memory lets fewer warps fit",
    ),
    "fewer-warps": Wording(
        "Fewer warps",
        "running fewer warps at once",
        "the warps' competition for the caches",
        "fewer warps now share each SM",
        "more warps now share each SM",
    ),
    "barriers": Wording(
        "Barriers",
        "synchronising less",
        "the wait at barriers",
        "it waits less at barriers",
        "it waits more at barriers",
    ),
    "fast-math": Wording(
        "Fast math",
        "speeding up the divisions and math functions",
        "the slow math",
        "it uses faster divisions or math functions",
        "it uses slower divisions or math functions",
    ),
    "tensor-cores": Wording(
        "Tensor cores",
        "using tensor cores for the matrix product",
        "the idle tensor cores",
        "it now uses the tensor cores",
        "it no longer uses the tensor cores",
    ),
    "debug-build": Wording(
        "Debug build",
        "building without device debugging",
        "the debug build",
        "the earlier run was a debug build (-G)",
        "the later run is a debug build (-G)",
    ),
}

# The first sentence whose figures are all known is used.
_SYMPTOMS = {
    "coalesce": ("Global accesses touch {excess} the sectors that they need.", "Global accesses look uncoalesced."),
    "bank-conflicts": (
        "Shared-memory accesses take {ways} the wavefronts that they need.",
        "Shared-memory accesses appear to conflict in the banks.",
    ),
    "divergence": ("On average {threads} of a warp's 32 threads are active.", "Warps appear to diverge."),
    "precision": ("The FP64 pipe is {fp64_pct} utilised.", "It appears to compute in double precision."),
    "precision/conversions": ("Values are converted between float and double, at a fraction of the FP32 rate.",),
    "atomics": ("It makes {atomics} atomic requests, which queue.", "Atomic updates appear to queue."),
    "atomics/hot-address": (
        "Atomic updates queue at a few addresses: L2's busiest atomic unit is {atomic_pct} utilised.",
        "Atomic updates appear to queue at a few addresses.",
    ),
    "atomics/in-loop": (
        "It makes {atomics} atomic requests in a loop, each after a reduction of its own.",
        "Each pass of a loop ends in a reduction and an atomic update.",
    ),
    "atomics/shared": ("Atomic updates queue in shared memory.",),
    "wider-loads": (
        "Warps spend {wait_pct} of their time waiting for loads, with too few bytes in flight.",
        "Too few bytes are in flight to fill the memory system.",
    ),
    "wider-loads/narrow": ("Each thread loads only {bytes_per_load} at a time.", "The loads are narrow."),
    "reuse": ("Each byte is loaded about {reads} times.", "The same data appears to be loaded many times."),
    "reuse/shared": ("The arithmetic waits on loads from shared memory.",),
    "local-memory": ("Local memory takes {local_pct} of L1's cycles.", "It uses local memory."),
    "local-memory/array": ("A per-thread array lives in local memory, as it does when an index is not a constant.",),
    "more-blocks": ("The grid has {blocks} blocks for {sms} SMs.", "The grid does not fill the GPU."),
    "more-blocks/last-wave": ("The grid is {waves} waves, so the last leaves SMs idle.", "The last wave is partial."),
    "more-blocks/uneven": ("A few long blocks run on while the other SMs idle.",),
    "block-size": (
        "Blocks of {block_size} threads fit {warps_per_sm} warps per SM; those of {present_block_size} fit "
        "{present_warps}.",
        "Blocks of {block_size} threads would fit {warps_per_sm} warps per SM.",
    ),
    "block-size/no-more-warps": (
        "The estimate is for blocks of {block_size} threads in place of {present_block_size}.",
    ),
    "register-cap": ("With {max_registers} registers per thread, {warps_per_sm} warps would fit each SM.",),
    "less-shared-memory": ("With {shared_bytes} of shared memory per block, {warps_per_sm} warps would fit each SM.",),
    "fewer-warps": ("With {warps_per_sm} warps per SM, more of the data that they reuse would stay in the caches.",),
    "barriers": ("Warps spend {wait_pct} of their time at barriers.", "Warps appear to wait at barriers."),
    "fast-math": ("The special-function pipe is {special_pct} utilised.", "It appears to use slow math functions."),
    "fast-math/integer-division": ("It appears to divide integers by a variable, which takes some 20 instructions.",),
    "tensor-cores": ("It looks like a matrix product, and the tensor cores are idle.",),
    "debug-build": ("The code looks unoptimised, as in a debug build; that hides every other flaw.",),
}


def wording_of(fix: str, form: str = "") -> Wording:
    """A fix that has no words of its own goes by its id."""
    name = fix.replace("-", " ")
    unworded = Wording(name.capitalize(), f"fixing {name}", name, f"{name} improved", f"{name} got worse")
    return _WORDINGS.get(f"{fix}/{form}") or _WORDINGS.get(fix, unworded)


def symptom_text(fix: str, form: str, figures: Mapping[str, float]) -> str:
    """Say in a sentence how the flaw shows, with its figures where the capture has them."""
    if fix == "block-size" and figures.get("warps_per_sm", 0) <= figures.get("present_warps", 0):
        form = "no-more-warps"
    texts = {name: _figure_text(name, value) for name, value in figures.items()}
    for sentence in _SYMPTOMS.get(f"{fix}/{form}") or _SYMPTOMS.get(fix, ()):
        try:
            return sentence.format_map(texts)
        except KeyError:
            continue
    return ""


def _figure_text(name: str, value: float) -> str:
    if name.endswith("_pct"):
        return percent(value)
    if name in ("excess", "ways"):
        return times(value)
    if name == "bytes_per_load":
        return counted(round(value), "byte")
    if "bytes" in name:
        return quantity(value, "byte")
    if name == "reads":
        return number(float(f"{value:.2g}"))
    if name == "atomics":
        return quantity(value)
    return number(round(value, 1))
