"""The code outgrows the instruction caches, so warps wait for their instructions."""

from ncuinsight.fixes.effects import NEW_RESOURCES
from ncuinsight.fixes.fix import Cause, Fix, Form
from ncuinsight.fixes.in_code import by_instructions
from ncuinsight.model.change import Change
from ncuinsight.model.findings import Finding, confidence
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.quantities import percent
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.fetch import STARVED_CYCLES, fetch_share
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Derived, Run, below, fade_in

ID = "smaller-code"
FETCH_SHARE = Threshold(0.2, "share of stalls", "Any long kernel misses the instruction caches now and then.")
_CAUSE_ID = "instruction-fetch"
_GIST = "its warps wait for instruction fetch, which more warps do not cure"
_DECIDES = 0.4  # of the warps' time
_INSTRUCTION_BYTES = 16
_WAIT_LEFT = 0.1  # a loop's branches still wait for their targets
_LOOP_OVERHEAD = 1.1  # counters and branches come back with the loops

WAIT_PCT = Derived("Warp time spent waiting for instructions", "%", lambda run: 100 * fetch_share(run.launch))
MEASURES = (WAIT_PCT, "stall_no_instruction", "cycles_per_instruction")


def find(run: Run) -> Flaw | None:
    starved = fetch_share(run.launch)
    strength = fade_in(starved, FETCH_SHARE, 1.25 * FETCH_SHARE)
    if not strength:
        return None
    figures = {"wait_pct": 100 * starved}
    if run.code:
        figures["code_bytes"] = _INSTRUCTION_BYTES * len(run.code.executed)
    own = max(starved, 1 - (run.stall_share("long_scoreboard") or 0))
    latency = _LOOP_OVERHEAD * (1 - (1 - _WAIT_LEFT) * starved / own)
    change = Change(
        work={"fetch": _WAIT_LEFT, "issue": _LOOP_OVERHEAD}, compute_latency=latency, bursts=_WAIT_LEFT, rewrites=True
    )
    evidence = run.evidence((WAIT_PCT, 100 * FETCH_SHARE), *MEASURES[1:])
    return Flaw(ID, change, "likely", "", figures, evidence, strength=strength)


def was_made(pair: Pair) -> bool:
    """The waits are gone, though about as many instructions run."""
    waited = fetch_share(pair.before.launch)
    fewer_waits = waited >= FETCH_SHARE and fetch_share(pair.after.launch) < waited / 2
    return fewer_waits and not below(pair.change("instructions"), 0.8)


def _suspect(pair: Pair) -> Finding | None:
    """Each further warp is at another place in the code, so it is why more warps brought little, or cost time."""
    starved = fetch_share(pair.high.launch)
    if pair.expected == 1 or pair.warps_ratio < 1 or starved < FETCH_SHARE or pair.high.at_roof:
        return None
    return Finding(
        _CAUSE_ID,
        confidence(measured=True, corroborated=starved >= _DECIDES),
        f"Warps spend {percent(100 * starved)} of their time waiting for instructions; more warps add misses.",
        pair.evidence(*MEASURES),
        gist=_GIST,
        weight=(pair.missed_share if pair.more_warps_won else 1.0) * min(1.0, starved / _DECIDES),
    )


def _rule_out(run: Run) -> str | None:
    if not run.has("stall_no_instruction"):
        return None
    return f"Instruction-cache misses in long code take {percent(run[WAIT_PCT])} of the warps' time."


FIX = Fix(
    ID,
    "Code size",
    "Unroll and inline less, so that the hot code fits the instruction caches.",
    forms={
        "": Form(
            action="shortening the code",
            flaw="the wait for instructions",
            done="its code now fits the instruction caches better",
            undone="its code now outgrows the instruction caches",
            symptoms=(
                "Warps run through {code_bytes:byte} of code, and spend {wait_pct:%} of their time waiting for it.",
                "Warps spend {wait_pct:%} of their time waiting for instructions.",
                "Warps wait for instructions.",
            ),
            advice="Unroll the longest loop only a few times, or not at all (#pragma unroll 1), and keep a large "
            "function that is called in several places out of line with __noinline__.",
            locate=by_instructions("instructions", lambda code, one: True),
            cause=Cause(
                _CAUSE_ID,
                "Instruction fetch",
                "The code outgrows the instruction caches, so warps wait for instructions, and more of them only add "
                "misses.",
                gist=_GIST,
                needs=("stall_no_instruction", "cycles_per_instruction", "instructions"),
                rule_out=_rule_out,
                experiment="Put #pragma unroll 1 on the largest loop: the stalls for no instruction should fall.",
                stalls=("no_instruction",),
                suspect=_suspect,
            ),
        )
    },
    find=find,
    was_made=was_made,
    measures=MEASURES,
    thresholds=(STARVED_CYCLES, FETCH_SHARE),
    removes_waste=True,
    brings=(*NEW_RESOURCES, "ilp"),
    assumes="Most waits for instruction fetch go, and the loops' counters and branches come back.",
)
