"""What it costs to fit more blocks: spills and lost ILP under a register cap, and a smaller L1."""

import math
from statistics import fmean

from msgspec.structs import replace

from ncuinsight.code import read_code
from ncuinsight.code.spills import count_spills
from ncuinsight.model.change import Change
from ncuinsight.model.forecast import Costs, Spills
from ncuinsight.model.occupancy import Step
from ncuinsight.model.profile import Build
from ncuinsight.perf.fetch import CACHED_INSTRUCTIONS, STARVED_CYCLES
from ncuinsight.perf.limits import Limits
from ncuinsight.perf.per_warp import PerWarp, add_work
from ncuinsight.perf.workload import Workload

_WORD = 4  # bytes in a register
_REGISTER_UNIT = 8  # registers are allocated in these
_INSTRUCTIONS_PER_REGISTER = 3  # a value is made, used and stored
_FEW_BYTES = 16  # keeps the ratio of two small spills near 1
_RESERVED = 2  # registers that a thread is given and cannot use
_LEAST_L1 = 0.1  # of today's


def costs_of(limits: Limits, step: Step) -> Costs:
    registers, smaller_l1 = limits.launch.get("registers_per_thread"), _smaller_l1(limits, step)
    if not registers or not step.max_registers or step.max_registers >= registers:
        return Costs(l1_bytes=smaller_l1)
    cut = round(registers), step.max_registers
    return Costs(cut, smaller_l1, _spills(limits, *cut))


def costed_change(
    limits: Limits, work: Workload, warp: PerWarp | None, step: Step, costs: Costs, luck: float = 0.0
) -> Change:
    """The step with its costs. `luck` runs from -1, the dearest that is plausible, to 1, the cheapest."""
    change = Change(step.blocks_per_sm, l1_size=_share_left(costs.l1_bytes))
    if not (costs.registers and costs.spills and warp):
        return change
    caps, (registers, cap), spills = limits.calibration.caps, costs.registers, costs.spills
    doubt = caps.logged_doubt
    if not spills.logged:
        doubt += caps.guessed_doubt
    # A warp that runs too few instructions to fill its registers skips the branch that needs them.
    taken = min(1.0, warp.instructions / (_INSTRUCTIONS_PER_REGISTER * registers)) ** 2
    if spills.store_bytes and (counts := _count_in_code(limits, cap)):
        stores, loads = (count * warp.instructions * math.exp(-luck * caps.logged_doubt) for count in counts)
    else:
        scale = taken * caps.executed * _trips(limits, warp, registers, luck) * math.exp(-luck * doubt) / _WORD
        stores, loads = scale * spills.store_bytes, scale * spills.load_bytes
    # The values that have no register are what keeps the compiler from overlapping instructions.
    homeless = min(registers - cap, spills.store_bytes / _WORD)
    depth = taken * math.log(1 + homeless / cap) * math.exp(-luck * doubt / 2)
    instructions = stores + loads
    busy = {
        "issue": instructions / work.shape.schedulers,
        "compute": instructions / work.shape.schedulers,
        "l1": caps.l1_cycles * (stores + loads),
        "l2": caps.l2_store_cycles * stores,
    }
    # Spills come in bursts, during which the other units starve.
    added = {one.unit: (busy.get(one.unit, 0) + caps.burst_cycles * stores) / warp.sm_cycles for one in work.demands}
    longer = instructions / warp.instructions
    return replace(
        change,
        work=add_work(work, added) | {"fetch": 1 + longer},
        compute_latency=math.exp(caps.lost_ilp * depth) + longer,
    )


def _count_in_code(limits: Limits, cap: int) -> tuple[float, float] | None:
    """Give the spill stores and loads for each instruction of today, from the registers that are live where it runs."""
    code = read_code(limits.launch)
    if code is None or code.live_registers is None:
        return None
    # Pairs, quads and banks leave gaps among the registers, of which the compiler closes about half when pressed.
    usable = cap - round(_RESERVED + (limits.launch["registers_per_thread"] - code.live_registers) / 2)
    stores, loads = zip(*(count_spills(code, max(1, usable + luck)) for luck in (-2, 0, 2)), strict=True)
    instructions = sum(one.instruction.executed for one in code.executed)
    return fmean(stores) / instructions, fmean(loads) / instructions


def _trips(limits: Limits, warp: PerWarp, registers: int, luck: float) -> float:
    """How often a spill instruction runs. A warp that runs far more than one loop body holds is looping."""
    caps = limits.calibration.caps
    body = caps.loop_body * registers
    if (limits.launch.get("stall_no_instruction") or 0) >= STARVED_CYCLES:
        body = max(body, CACHED_INSTRUCTIONS)
    bodies = max(1.0, warp.instructions / body)
    loops = 1 / (
        1 + (caps.unrolled * math.exp(luck / 2) / warp.instructions) ** 4
    )  # a short warp runs straight through
    return math.pow(bodies, loops * (caps.in_loop + caps.busy_in_loop * _busiest(limits) - caps.loop_doubt * luck))


def _busiest(limits: Limits) -> float:
    """A kernel near a roof uses its registers in its hot loop. One that waits holds loads in them, which can wait."""
    return min(1.0, limits.fullness)


def _spills(limits: Limits, registers: int, cap: int) -> Spills:
    """From the trial build with this cap. Else a guess, scaled by how the nearest trial build compares with its own."""
    launch = limits.launch
    guess = _guess_spill_bytes(limits, registers, cap)
    trials = {used: trial for trial in launch.trial_builds if (used := trial.linked_registers or trial.registers)}
    if not trials:
        return Spills(guess, guess)
    nearest = min(trials, key=lambda used: abs(cap - _REGISTER_UNIT / 2 + 0.5 - used))
    seen = _added_spills(launch.build, trials[nearest])
    if nearest <= cap and (nearest > cap - _REGISTER_UNIT or seen.store_bytes == 0):
        return seen
    expected = _guess_spill_bytes(limits, registers, nearest)
    guess *= (seen.store_bytes + _FEW_BYTES) / (expected + _FEW_BYTES)
    if cap < nearest:
        guess = max(guess, seen.store_bytes)
    else:
        guess = min(guess, seen.store_bytes)
    return Spills(guess, guess)


def _guess_spill_bytes(limits: Limits, registers: int, cap: int) -> float:
    """The compiler frees a few registers by recomputing values, and spills the rest."""
    caps, cut = limits.calibration.caps, max(0, registers - cap)
    spilled = cut**3 / (cut**2 + caps.slack**2)
    spilled *= math.exp(caps.busy_spills * (_busiest(limits) - 1))
    return _WORD * caps.stores_per_register * spilled


def _added_spills(own: Build | None, trial: Build) -> Spills:
    stores, loads = trial.spill_store_bytes or 0, trial.spill_load_bytes or 0
    if own:
        stores, loads = stores - (own.spill_store_bytes or 0), loads - (own.spill_load_bytes or 0)
    return Spills(max(0, stores), max(0, loads), logged=True)


def _smaller_l1(limits: Limits, step: Step) -> tuple[float, float] | None:
    needed = step.carve_out_bytes
    if needed is None and limits.sm and step.max_shared_bytes is not None:
        needed = limits.sm.max_shared_bytes  # a step that needs less per block also counts on the largest carve-out
    return None if needed is None else _l1_with(limits, needed)


def l1_left(limits: Limits, carve_out_bytes: float) -> float:
    """The share of today's L1 that is left once this much is carved out for shared memory."""
    return _share_left(_l1_with(limits, carve_out_bytes))


def _share_left(sizes: tuple[float, float] | None) -> float:
    return max(_LEAST_L1, sizes[1] / sizes[0]) if sizes else 1.0


def _l1_with(limits: Limits, needed: float) -> tuple[float, float] | None:
    l1, carve_out = limits.l1_and_carve_out_bytes
    if carve_out is None or l1 is None or needed <= carve_out:
        return None
    return l1, max(0.0, l1 + carve_out - needed)
