"""The result for one kernel in one configuration."""

from ncuinsight.analysis.capture_command import advice_command, checks_of
from ncuinsight.analysis.kernel.decide import decide
from ncuinsight.analysis.kernel.opportunities import combine, list_opportunities
from ncuinsight.analysis.repeats import Group
from ncuinsight.explain.forecast import forecast_caveats
from ncuinsight.explain.in_flight import in_flight_text
from ncuinsight.explain.kernel import bottleneck_label, kernel_answer, no_saving_label
from ncuinsight.explain.occupancy import headroom_text
from ncuinsight.explain.reasons import reason_for
from ncuinsight.fixes import FIXES
from ncuinsight.gpu.occupancy import headroom_of, next_step_of
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.forecast import BytesInFlight, Forecast
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.results import KernelResult
from ncuinsight.perf.forecast import forecast_of
from ncuinsight.perf.in_flight import bytes_in_flight
from ncuinsight.perf.limits import limits_of
from ncuinsight.perf.roofline import roofline_of
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import throughput_of
from ncuinsight.rules.ceiling import ceilings_of_run
from ncuinsight.rules.engine import diagnose_run


def kernel_result(
    group: Group, run: Run, short_name: str, configuration: str, origin: str, input_ns: float
) -> KernelResult:
    """Judge one kernel: find its flaws and causes, decide, and word the decision."""
    opportunities = list_opportunities(run)
    together, diagnosis, command = combine(run, opportunities), diagnose_run(run), advice_command([run.launch])
    decision = decide(run, diagnosis.findings, opportunities, together, capturable=bool(command))
    counters, flight = _read_counters(run), _bytes_in_flight(run)
    speedup = decision.estimate.speedup if decision.estimate else 1.0
    return KernelResult(
        launch=run.launch,
        short_name=short_name,
        configuration=configuration,
        origin=origin,
        why_no_saving=no_saving_label(run, opportunities),
        launches=group.count,
        duration_range_ns=group.duration_range_ns,
        total_ns=group.total_ns,
        share_pct=100 * group.total_ns / input_ns if group.total_ns is not None and input_ns else None,
        saving_ns=(group.total_ns or 0) * (1 - 1 / speedup),
        occupancy_saving_ns=_occupancy_saving_ns(group, run.forecast),
        bottleneck=bottleneck_label(run, decision),
        decision=decision,
        answer=kernel_answer(run, decision, opportunities, together, counters, command),
        forecast=run.forecast,
        forecast_alone=forecast_of(limits_of(run.launch)) if run.informed else run.forecast,
        verdict_reason=reason_for(run.limits, run.forecast),
        caveats=forecast_caveats(run.limits, run.forecast, has_fixes=any(one.pays for one in opportunities)),
        in_flight=flight,
        in_flight_summary=in_flight_text(run, flight) if flight else "",
        findings=diagnosis.findings,
        checks=checks_of(diagnosis, [run.launch]),
        loads=run.loads,
        occupancy=run.occupancy,
        theoretical_pct=run.theoretical_pct,
        next_step=next_step_of(run.launch),
        headroom=headroom_text(headroom_of(run.launch)),
        ncu_speedup=_ncu_speedup(run),
        opportunities=opportunities,
        together=together,
        roofline=roofline_of(run),
        tensor=throughput_of(run.launch),
        code=run.code,
        counters=counters,
    )


def _read_counters(run: Run) -> tuple[CounterReading, ...]:
    """Read the counters that people capture to check one suspicion, the flaws first. A fuller capture sizes them."""
    if run.launch.stalls or run.has("cycles_per_instruction"):
        return ()
    readings = [reading for fix in FIXES if fix.read_counters for reading in fix.read_counters(run)]
    return tuple(sorted(readings, key=lambda reading: (True, None, False).index(reading.flawed)))


def _bytes_in_flight(run: Run) -> BytesInFlight | None:
    flight = None if run.forecast.design else bytes_in_flight(run.limits)
    if flight and any(ceiling.unit == "dram" for ceiling in ceilings_of_run(run)):
        return BytesInFlight(flight.current, flight.current)
    return flight


def _occupancy_saving_ns(group: Group, forecast: Forecast) -> float:
    if forecast.best is None or library_of(group.name):
        return 0.0
    return (group.total_ns or 0) * (1 - 1 / forecast.best.speedup)


def _ncu_speedup(run: Run) -> float | None:
    """Only a global estimate is a claim about the kernel's time."""
    for advice in run.launch.advice:
        if (
            advice.rule == "TheoreticalOccupancy"
            and advice.estimate_scope == "global"
            and 0 <= (advice.estimate_pct or 0) < 100
        ):
            return 1 / (1 - (advice.estimate_pct or 0) / 100)
    return None
