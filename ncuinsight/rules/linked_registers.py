"""The launch uses more registers than ptxas printed: separately compiled callees count only at link time.

The occupancy calculator, which has a build log or a register count but no profile, gives this finding too.
"""

from msgspec.structs import replace

from ncuinsight.gpu.occupancy.launch import fit_of
from ncuinsight.gpu.occupancy.limits import Fit, calculate, most_registers
from ncuinsight.model.findings import Evidence, Finding, Judgement, RuledOut
from ncuinsight.model.occupancy import Observation
from ncuinsight.model.quantities import counted, number, percent
from ncuinsight.perf.run import Run
from ncuinsight.rules.rule import Rule

ID = "linked-registers"
_FLOOR = 16  # ncu reports this many for a kernel that uses fewer
_NEAR_A_STEP = 0.9  # an achieved occupancy further below a whole number of blocks says little about that number
_CAUSE = "ptxas leaves out functions that are compiled separately; the linker adds their registers."


def judge_run(run: Run) -> Judgement:
    build, used, fit = run.launch.build, run.get("registers_per_thread"), fit_of(run.launch)
    if build is None or build.registers is None or used is None or fit is None:
        return None
    finding = linked_finding(fit, build.registers, None) if used > _FLOOR else None
    if finding is None:
        return RuledOut(ID, f"The launch uses {number(used)} registers, and ptxas printed {build.registers}.")
    linker_agrees = build.linked_registers == used
    return replace(
        finding,
        confidence="confirmed" if linker_agrees else "likely",
        doubts=() if linker_agrees else ("The log could also be from another build than the one profiled.",),
        experiment="Link with -Xnvlink -v, which prints the final count.",
        gist="it uses more registers than ptxas printed",
        weight=0.9 if run.forecast.verdict == "will-help" else 0.3,
    )


def _cure(cap: int) -> str:
    return (
        "Compile and link with -dlto, so that the callees can be inlined, "
        f"or cap the callees' files with -maxrregcount={cap} and watch for spills."
    )


def linked_finding(fit: Fit, compiled: int, cap: int | None) -> Finding | None:
    """Where nvlink's count, which the fit uses, is above ptxas's. `cap` is the most that the target allows."""
    linked = fit.demand.registers
    if linked is None or linked <= compiled:
        return None
    now, promised = fit.occupancy, calculate(fit.sm, replace(fit.demand, registers=compiled))
    summary = f"The linked kernel uses {linked} registers, not the {compiled} that ptxas printed"
    if now.blocks_per_sm < promised.occupancy.blocks_per_sm:
        effect = f"{percent(now.theoretical_pct)} in place of {percent(promised.occupancy.theoretical_pct)}"
        summary += f": occupancy is {effect}."
        one_more_block = most_registers(fit.sm, fit.demand.warps, now.blocks_per_sm + 1)
        advice = _cure(cap if cap and cap < linked else one_more_block)
    else:
        summary += ", at no cost in occupancy."
        advice = "Nothing to change at this block size. Take register counts from -Xnvlink -v."
    evidence = Evidence("Registers per thread, from ptxas to nvlink", linked, before=compiled)
    return Finding(ID, "confirmed", f"{summary} {_CAUSE}", (evidence,), advice=advice)


def suspected_finding(fit: Fit, observed: Observation, cap: int | None) -> Finding | None:
    """Where more registers than the fit's would explain the observed occupancy."""
    compiled = fit.demand.registers
    needed = next((found for found in observed.explanations if found.resource == "registers"), None)
    if compiled is None or needed is None or fit.sm.family == "Tesla":  # separate compilation came with Fermi
        return None
    expected = fit.occupancy
    if observed.pct < _NEAR_A_STEP * replace(expected, blocks_per_sm=observed.blocks_per_sm).theoretical_pct:
        return None
    return Finding(
        ID,
        "possible",
        f"{compiled} registers allow {percent(expected.theoretical_pct)}, but "
        f"{counted(observed.blocks_per_sm, 'block')} per SM means {needed.least} registers or more. {_CAUSE}",
        (
            Evidence("Registers per thread, as compiled", compiled),
            Evidence("Fewest registers that explain the observed occupancy", needed.least),
            Evidence("Occupancy, from calculated to observed", observed.pct, "%", before=expected.theoretical_pct),
        ),
        advice=_cure(cap or most_registers(fit.sm, fit.demand.warps, expected.blocks_per_sm)),
        experiment="Link with -Xnvlink -v, which prints the registers that the launch really uses.",
        doubts=("It applies only to a program built with -rdc=true or -dc.",),
    )


RULE = Rule(
    ID,
    "Linked registers",
    "The launch uses more registers than ptxas printed: separately compiled callees count only at link time.",
    "Check with -Xnvlink -v; cure with -dlto, or a register cap on the callees.",
    for_run=judge_run,
    role="build",
)
