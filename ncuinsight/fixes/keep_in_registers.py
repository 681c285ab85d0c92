"""A thread stores what it will overwrite or load again, or loads a second time what it could have kept."""

import math

from msgspec.structs import replace

from ncuinsight.fixes import effects, tally
from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.fixes.in_code import ARITHMETIC, BYTES_LOADED, add_up, by_accesses, share_of_load_waits
from ncuinsight.fixes.tally import LINE_BYTES, count, share
from ncuinsight.gpu.architectures import SECTOR_BYTES, WARP_SIZE
from ncuinsight.model.change import Change
from ncuinsight.model.code import Access, Code, Loop
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import THREADS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, at_least, below, fade_in, ratio, within

ID = "keep-in-registers"
OVERWRITTEN = Threshold(2, "bytes stored for each that stays", "What is stored once is in L2 or has gone to DRAM.")
_MOST_KEPT_BYTES = 256  # a thread: 64 registers
_INCIDENTAL = 0.05  # of the accesses
_FREED_LOADS = 2  # times the loads in flight, once no store that could alias them stands between
_MOST_IN_FLIGHT = 16  # loads that the compiler issues at once in an unrolled loop


def _count_overwrites(run: Run) -> float | None:
    if not run.has("global_store_sectors", "store_bytes_per_sector", "dram_write_bytes", "l2_size_bytes"):
        return None
    stored = run["global_store_sectors"] * min(SECTOR_BYTES, run["store_bytes_per_sector"])
    return ratio(stored, count(run, "dram_write_bytes", "l2_size_bytes"))


OVERWRITES = Derived("Bytes stored, against those that L2 and DRAM took", "x", _count_overwrites)
MEASURES = ("global_store_requests", "global_load_requests", "registers_per_thread")


def list_round_trips(code: Code) -> list[Access]:
    """List the accesses that registers could replace. Across a barrier, other threads may need what is stored."""
    # Registers cannot be indexed, so no other access of a loop may wander through the same array.
    indexed = {(one.loop, one.space, one.arrays) for one in code.accesses if one.step != 0}
    # An atomic on floats may be a loop that loads its word again until it wins.
    retrying = {one.loop for one in code.accesses if one.operation == "atomic" and one.step == 0}

    def can_stay(access: Access) -> bool:
        loop = access.loop
        if not loop or access.step != 0:
            return (access.space, access.operation) == ("global", "load")
        if loop in retrying:
            return False
        alone = access.space != "local" and (loop, access.space, access.arrays) not in indexed
        return alone and (access.repeats == "stored" or loop in storing) and loop.trips >= 2 and not loop.synchronises

    # A loop that stores must load its constants again, since the store could have changed them.
    storing = {one.loop for one in code.accesses if (one.space, one.step, one.repeats) == ("global", 0, "stored")}
    repeated = (
        one for one in code.accesses if one.operation != "atomic" and (one.repeats or _is_constant(one, storing))
    )
    return [one for one in repeated if _count_row_bytes(one) <= _MOST_KEPT_BYTES and can_stay(one)]


def _is_constant(access: Access, loops: set[Loop | None]) -> bool:
    return (access.space, access.operation, access.step) == ("global", "load", 0) and access.loop in loops


def _count_row_bytes(access: Access) -> float:
    if access.loop and access.step == 0:
        return access.run_bytes
    return access.bytes * len(access.instructions) * (access.loop.trips if access.loop else 1)


def find(run: Run) -> Flaw | None:
    if run.code is None:
        return _find_by_traffic(run)
    trips = list_round_trips(run.code)
    if not trips or add_up(trips, "executed") < _INCIDENTAL * add_up(run.code.accesses, "executed"):
        return None
    in_place = [one for one in trips if one.step == 0 and one.loop]
    in_global = {
        kind: [one for one in trips if (one.space, one.operation) == ("global", kind)] for kind in ("load", "store")
    }
    change = _change(
        run,
        add_up(trips, "executed"),
        loaded=share(add_up(in_global["load"], "sectors"), count(run, "global_load_sectors")),
        stored=share(add_up(in_global["store"], "sectors"), count(run, "global_store_sectors")),
        wavefronts=add_up(trips, "wavefronts"),
        waits=(1 - share_of_load_waits(run.code, trips)) / _count_freed(run.code, trips),
    )
    if not in_place:
        registers = count(run, "registers_per_thread")
        growth = 1 + (ratio(max(map(_count_row_bytes, trips)) / 4, registers) or 0)
        change = replace(change, blocks_per_sm=effects.blocks_with_more_registers(run, growth))
    return Flaw(ID, change, "likely", "" if in_place else "row", {}, run.evidence(*MEASURES))


def _count_freed(code: Code, trips: list[Access]) -> float:
    """Give the factor on the hot loop's loads in flight. A row that fills an array is loaded all at once."""
    loop = code.hottest
    if not isinstance(loop, Loop) or not loop.loads_in_flight:
        return 1.0
    if any(one.loop is loop and (one.space, one.operation) == ("global", "store") for one in trips):
        return math.sqrt(max(1.0, min(_MOST_IN_FLIGHT, loop.loads) / loop.loads_in_flight))
    if any(one.loop and one.step != 0 for one in trips):
        return max(1.0, min(_MOST_IN_FLIGHT, loop.loads * loop.trips) / loop.loads_in_flight)
    return 1.0


def with_sum_in_register(run: Run, flaw: Flaw) -> Flaw:
    """A recipe that shares out or tiles a loop gives it partial sums, which no longer go through memory."""
    kept = run.once(find)
    if not (flaw.change and kept and kept.change) or kept.form or (run.code and not _sums_in_memory(run.code)):
        return flaw
    own, both = flaw.change.work, flaw.change.joined(kept.change)
    # The two remove different accesses, so what they remove adds up.
    work = {
        unit: min(left, max(effects.LEAST, own.get(unit, 1) + kept.change.work.get(unit, 1) - 1))
        for unit, left in both.work.items()
        if unit not in effects.ARITHMETIC_UNITS
    }
    return replace(flaw, change=replace(both, work={**both.work, **work}), includes=(*flaw.includes, ID))


def _sums_in_memory(code: Code) -> bool:
    loop = code.hottest
    return isinstance(loop, Loop) and loop.divisible and any(one.loop is loop for one in list_round_trips(code))


def _find_by_traffic(run: Run) -> Flaw | None:
    """More is stored than L2 and DRAM can have taken, so most of it is overwritten. As many loads are taken to go."""
    overwrites = run.get(OVERWRITES)
    strength = fade_in(overwrites, OVERWRITTEN, 1.25 * OVERWRITTEN)
    if not overwrites or not strength:
        return None
    stores = count(run, "global_store_requests")
    hits = share(count(run, "global_load_hit_sectors"), count(run, "global_load_sectors"))
    loaded = hits * share(stores, count(run, "global_load_requests"))
    accesses = stores + loaded * count(run, "global_load_requests")
    change = _change(
        run, accesses, loaded=loaded, stored=1 - 1 / WARP_SIZE, wavefronts=0, waits=(1 - loaded) / _FREED_LOADS
    )
    evidence = run.evidence((OVERWRITES, OVERWRITTEN), *MEASURES)
    return Flaw(ID, change, "possible", "", {}, evidence, strength=strength, conditional=True)


def _change(run: Run, accesses: float, *, loaded: float, stored: float, wavefronts: float, waits: float) -> Change:
    """`loaded` and `stored` are the shares of the global sectors that go; `waits` is the factor on those for loads."""
    read, written = count(run, "l2_to_l1_bytes"), count(run, "l1_to_l2_bytes")
    # What a thread comes back to is in L1, unless more is fetched than the other loads ask for.
    fetched = min(read, SECTOR_BYTES * (1 - loaded) * count(run, "global_load_sectors") or read)
    sectors = loaded * count(run, "global_load_sectors") + stored * count(run, "global_store_sectors")
    cycles = tally.global_cycles(run) * share(sectors, count(run, "global_load_sectors", "global_store_sectors"))
    cycles += wavefronts + (read - fetched + stored * written) / LINE_BYTES
    left = effects.left_after(accesses, count(run, "instructions"))
    work = effects.fewer_instructions(run, left)
    shared = effects.left_after(wavefronts, tally.shared_cycles(run))
    work |= effects.fewer_l1_cycles(run, cycles, accesses_removed=accesses, shared=shared)
    work |= effects.less_traffic(run, fetched, (1 - stored) * written)
    return Change(work=work, compute_latency=left, memory_latency=max(effects.LEAST**2, waits), rewrites=True)


def was_made(pair: Pair) -> bool:
    found = pair.before.once(find) is not None
    if not (pair.before.code and pair.after.code):  # L2 hides the overwriting of a small array, but a pair shows it
        same_threads = pair.change(THREADS) == 1 and below(pair.change("global_load_requests"), 0.8)
        return below(pair.change("global_store_sectors"), 0.2) and (found or (same_threads and _stores_less(pair)))
    if _loads_less_in_each_thread(pair):
        return True
    if not found:
        return False
    before, after = (add_up(list_round_trips(code), "threads") for code in (pair.before.code, pair.after.code))
    fewer_bytes = any(below(pair.change(key), 0.8) for key in ("global_sectors_ideal", "shared_ideal_wavefronts"))
    return after < before / 8 and fewer_bytes and not at_least(pair.change("shared_loads"), 1.5)


def _loads_less_in_each_thread(pair: Pair) -> bool:
    """With no tile and no further outputs, what the same arithmetic no longer loads is in registers."""
    alike = pair.change(THREADS) == 1 and within(pair.change("shared_loads") or 1, 1.1)
    return alike and below(pair.change(BYTES_LOADED), 0.7) and at_least(pair.change(ARITHMETIC), 0.8)


def _stores_less(pair: Pair) -> bool:
    return below(pair.change("global_store_requests"), 0.1)


_IN_PLACE = Form(
    action="keeping in registers what the loop stores",
    flaw="the stores that the loop repeats",
    done="it now keeps in registers what it stored and loaded again",
    undone="it now stores and loads again what it kept in registers",
    symptoms=("A loop stores to the same addresses in every trip.",),
    advice="Keep the running value in a local variable, or in a small array with constant indices, and store it once "
    "after the loop; load before the loop what it does not change. The compiler must store and load them in every "
    "trip while another pointer could alias them.",
    condition="each thread keeps a running result or a short list in global memory",
    locate=by_accesses("repeated accesses", "executed", list_round_trips),
)
FIX = Fix(
    ID,
    "Values kept in registers",
    "Keep in registers what a loop stores and loads again, or a row that is read twice.",
    forms={
        "": _IN_PLACE,
        "row": replace(
            _IN_PLACE,
            action="keeping in registers what is loaded again",
            flaw="the second pass over the data",
            done="it now keeps in registers what it loaded twice",
            undone="it now loads twice what it kept in registers",
            symptoms=("Each thread loads values that it has stored or loaded before.",),
            advice="Hold each thread's part of the row in a small array with constant indices, and make the later "
            "passes over that.",
        ),
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(OVERWRITTEN,),
    brings=(*NEW_RESOURCES, "reuse", "wider-loads", "coalesce", "divergence", "unroll", "ilp", "bank-conflicts"),
    assumes="The repeated loads and stores go, with their instructions, their traffic and the waits for them.",
)
