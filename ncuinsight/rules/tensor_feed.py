"""No unit is full, and yet the tensor cores of a matrix kernel idle."""

from ncuinsight.model.findings import Finding, Judgement, RuledOut
from ncuinsight.model.quantities import capitalised, percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import TENSOR_PCT, TFLOPS, Tiles, tiles_of
from ncuinsight.rules.rule import Rule

ID = "tensor-feed"
GAPS = Threshold(0.2, "share in which nothing works", "With less, the units' busy times account for the duration.")
BETWEEN_TILES = Threshold(0.3, "share of samples outside the loop", "Waiting producers and exits make up to a fifth.")
ONE_COPIER = "Each thread that reaches a tcgen05.cp makes the whole copy, so check that only one of them does."
_COPIES = "tcgen05 pipe"
_WEIGHT = 0.45  # below that of a flaw which costs a third of the time, and of a saturated unit


def judge_run(run: Run) -> Judgement:
    tiles = tiles_of(run)
    if tiles is None:
        return None
    if run.nearly_full and run.loads[0].unit != "tensor":
        return None  # they do wait, but for a saturated unit, which is the cause
    if run.nearly_full:
        return RuledOut(ID, f"{capitalised(run.loads[0].name)} is at {percent(run.loads[0].load_pct)} of its peak.")
    gist, label = _explain_idling(tiles)
    tcgen05 = f" Its tcgen05 pipe is busy for {percent(100 * tiles.busy.tcgen05)}." if tiles.busy.tcgen05 else ""
    tcgen05 += f" {ONE_COPIER}" if label == _COPIES else ""
    return Finding(
        ID,
        "likely" if tiles.loop or label == "Other instructions" else "possible",
        f"The tensor cores {gist}. While an SM has blocks, they work for {percent(100 * tiles.busy.tensor)} of the "
        f"time, and it issues instructions for {percent(100 * tiles.busy.issue)}.{tcgen05}",
        run.evidence(TENSOR_PCT, TFLOPS, "issue_active_pct"),
        gist=f"the tensor cores {gist}",
        label=label,
        weight=_WEIGHT,
    )


def _explain_idling(tiles: Tiles) -> tuple[str, str]:
    """Waits at a barrier say nothing here: ncu counts a wait for a wgmma as one."""
    busy, loop = tiles.busy, tiles.loop
    if loop and loop.serialised and tiles.blocks_per_sm == 1 and (tiles.stages or 0) > 2:
        return "idle after each wgmma, for which the code waits", "Serialised wgmma"
    if busy.tcgen05 - busy.tensor > max(GAPS, 1 - busy.tcgen05):
        return "wait for other tcgen05 instructions, such as copies into tensor memory", _COPIES
    if 1 - busy.overlapped() < GAPS and busy.overlapped() < 1.12 * (busy.tensor + busy.issue):
        return (
            f"take turns with {'the softmax' if tiles.softmax else 'other instructions'}",
            "Other instructions",
        )
    if loop and loop.gap_share >= BETWEEN_TILES:
        return "idle between tiles", "Gaps between tiles"
    if (tiles.run.stall_share("long_scoreboard") or 0) >= GAPS or tiles.feed == "registers":
        return "wait for their tiles", "Waiting for tiles"
    return "idle for much of the time", "Idle tensor cores"


RULE = Rule(
    ID,
    "Feeding the tensor cores",
    "A matrix kernel's tensor cores wait for tiles, for other instructions or between tiles, with no unit saturated.",
    "Load tiles ahead, and let one warp's loads, softmax and epilogue overlap another's products.",
    thresholds=(GAPS, BETWEEN_TILES),
    for_run=judge_run,
)
