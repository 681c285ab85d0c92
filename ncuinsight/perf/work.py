"""Whether two runs did the same job. Block size, tiling and spills change threads and instructions, not the job."""

from typing import Literal

from msgspec import Struct

from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.measures import (
    COMPUTE_BUSY,
    DRAM_BUSY,
    DRAM_BYTES,
    FLOPS,
    L1_BUSY,
    SHARED_PER_BLOCK,
    THREAD_INSTRUCTIONS,
    THREADS,
)
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run, at_least, ratio, within

SAME_COUNT = Threshold(
    1.08, "ratio of equal counts", "Padding to whole blocks and tiles changes exact counts by a few percent."
)
SAME_ESTIMATE = Threshold(
    1.2, "ratio of equal estimates", "Figures that combine two replay passes differ this much for equal work."
)
ARITHMETIC = Threshold(
    0.02, "FLOPs per thread instruction", "With fewer, floating point is incidental and no measure of the work."
)
UNRELATED = Threshold(
    2, "FLOP ratio of another problem", "With this much more arithmetic and another amount of output, the work differs."
)
IN_STEP = Threshold(
    1.03,
    "ratio of counts that scale together",
    "Only a loop's fixed start and end keep its counts from scaling exactly.",
)
STREAMS_PCT = Threshold(5, "DRAM utilisation, %", "With less, DRAM traffic is incidental and no measure of the work.")


THRESHOLDS = (SAME_COUNT, SAME_ESTIMATE, IN_STEP, ARITHMETIC, UNRELATED, STREAMS_PCT)


class Work(Struct, frozen=True):
    """`measures` back the answer, unless the input states the sizes; `scale` is after over before."""

    verdict: Literal["same", "different", "unknown"]
    measures: tuple[Measure, ...] = ()
    scale: float = 1.0


def compare_work(pair: Pair) -> Work:
    """The work differs when independent measures of it moved by one factor; a change of method moves them apart."""
    sizes = {run.launch.problem_size for run in (pair.before, pair.after)}
    if None not in sizes and len(sizes) == 2:
        return Work("different")
    traffic = _first(pair, DRAM_BYTES, DRAM_BUSY) if _either_streams(pair) else None
    executed = _first(pair, THREAD_INSTRUCTIONS, "instructions", COMPUTE_BUSY)
    threads = _first(pair, THREADS)
    if _computes(pair.before) and _computes(pair.after):
        return _by_flops(pair, threads, traffic)
    if executed is None:
        return _by_launch_size(pair)

    scale = pair.change(executed) or 1
    tolerance = SAME_ESTIMATE if executed is COMPUTE_BUSY else SAME_COUNT
    if pair.same_code and pair.change("block_size") == 1 and threads and _follows(pair, threads, scale, SAME_COUNT):
        tolerance = SAME_COUNT
    if within(scale, tolerance):
        return Work("same", (executed,))
    if traffic and within(pair.change(traffic), SAME_COUNT):
        return Work("same", (traffic,))
    others = [measure for measure in (threads, traffic) if measure]
    agreeing = [measure for measure in others if _follows(pair, measure, scale)]
    # Smaller tiles multiply threads, instructions and traffic alike, so new code must have kept its block and tile.
    same_tile = pair.change("block_size") == 1 and pair.change(SHARED_PER_BLOCK) in (None, 1)
    # Stores that stay in L2 and reuse that outgrows it bend the traffic, so the same code needs only one witness.
    if agreeing and (pair.same_code or (same_tile and len(agreeing) == 2)):
        return Work("different", (*agreeing, executed), pair.change(agreeing[0]) or scale)
    if executed is THREAD_INSTRUCTIONS and _ran_longer(pair, scale, executed, L1_BUSY):
        return Work("different", (executed,), scale)
    return Work("unknown")


def _by_flops(pair: Pair, threads: Measure | None, traffic: Measure | None) -> Work:
    """Instructions are no second witness here: better arithmetic lowers them along with the flops."""
    scale = pair.after[FLOPS] / pair.before[FLOPS]
    exact = pair.same_code and _follows(pair, THREAD_INSTRUCTIONS, scale)
    if within(scale, SAME_COUNT if exact else SAME_ESTIMATE):
        return Work("same", (FLOPS,))
    # New code that gives the same threads the same input has the same job, however often it stores.
    same_input = not pair.same_code and all(pair.change(one) == 1 for one in (THREADS, "global_load_requests"))
    data: list[Measure] = [measure for measure in (traffic, None if same_input else "global_store_sectors") if measure]
    if pair.same_code:
        data += [measure for measure in (threads, "global_load_requests") if measure]
    if agreeing := [measure for measure in data if _follows(pair, measure, scale)]:
        return Work("different", (FLOPS, *agreeing), scale)
    if at_least(pair.before.get("l1_throughput_pct"), STREAMS_PCT):
        accesses = [L1_BUSY]
    else:
        accesses = []
    if _ran_longer(pair, scale, THREAD_INSTRUCTIONS, *accesses):
        return Work("different", (FLOPS,), scale)
    if traffic and within(pair.change(traffic), SAME_COUNT):
        return Work("same", (traffic,))  # the same data by another method, such as a reduction with fewer steps
    unrelated = not within(scale, UNRELATED) and not within(pair.change("global_store_sectors"), SAME_COUNT)
    if unrelated and not same_input:
        return Work("different", (FLOPS,), scale)
    return Work("unknown")


def _ran_longer(pair: Pair, scale: float, *measures: Measure) -> bool:
    """More rounds of one loop scale everything exactly alike; an edit changes the mix."""
    return pair.same_configuration and all(
        _follows(pair, measure, scale, IN_STEP) for measure in (*measures, "duration_ns")
    )


def _by_launch_size(pair: Pair) -> Work:
    threads = pair.change(THREADS)
    if threads is None or not pair.same_code or within(threads, SAME_COUNT):
        return Work("unknown")
    took_as_much = _follows(pair, "duration_ns", threads) and pair.change("block_size") == 1
    if took_as_much:
        return Work("different", (THREADS,), threads)
    return Work("unknown")


def _first(pair: Pair, *measures: Measure) -> Measure | None:
    return next((measure for measure in measures if pair.before.get(measure) and pair.after.get(measure)), None)


def _follows(pair: Pair, measure: Measure, scale: float, tolerance: float = SAME_ESTIMATE) -> bool:
    change = pair.change(measure) or 1
    return not within(change, SAME_COUNT) and within(ratio(change, scale), tolerance)


def _either_streams(pair: Pair) -> bool:
    return any(at_least(run.get("dram_throughput_pct"), STREAMS_PCT) for run in (pair.before, pair.after))


def _computes(run: Run) -> bool:
    return at_least(run.per(FLOPS, THREAD_INSTRUCTIONS), ARITHMETIC)
