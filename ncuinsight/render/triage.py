"""An application's totals, for the terminal and the comment."""

from collections.abc import Iterator

from ncuinsight.explain.opportunities import advice_text
from ncuinsight.model.names.libraries import without_return_type
from ncuinsight.model.names.spelling import without_numba_tag, without_parameters
from ncuinsight.model.occupancy import LIMITER_TITLES
from ncuinsight.model.profile import NSYS, TORCH_PROFILER
from ncuinsight.model.quantities import capitalised, counted, percent
from ncuinsight.model.report import Results
from ncuinsight.model.results import Checks, KernelResult
from ncuinsight.model.triage import Advice, KernelTotal, Triage
from ncuinsight.render import labels
from ncuinsight.render.document import Block, Bullets, Folded, Line, Paragraph, Strong, Table
from ncuinsight.render.labels import amount
from ncuinsight.render.sections import filled_table, more, name

_TRACERS = {NSYS: "Nsight Systems", TORCH_PROFILER: "torch.profiler"}
_MOST_SAVERS = 5
_MOST_FIXES = 2  # for one kernel


def overview(results: Results, rows: int) -> Iterator[Block]:
    """What to do, then where the time goes."""
    triage = results.triage
    if lines := [_line(entry, words) for entry, words in ranked_steps(triage, min(rows, _MOST_SAVERS))]:
        yield Bullets(lines)
    yield from _family_table(triage, rows)
    yield from _kernel_table(triage, rows)
    yield Paragraph([shares_note(triage)])


def name_tracer(triage: Triage) -> str | None:
    """Name the tool that timed the kernels, unless that is ncu."""
    return _TRACERS.get(triage.step.times_from) if triage.step else None


def shares_note(triage: Triage) -> str:
    tool = name_tracer(triage)
    return f"{labels.SHARES_NOTE} Totals and shares are as {tool} timed them." if tool else labels.SHARES_NOTE


def in_table_order(triage: Triage) -> list[KernelResult]:
    return [shape for kernel in triage.kernels for shape in kernel.shapes]


def part_of_kernel(entry: KernelResult, triage: Triage) -> str:
    """Set a shape's time against the figure in its kernel's row."""
    kernel = next(kernel for kernel in triage.kernels if kernel.shapes[0].launch.kernel == entry.launch.kernel)
    if len(kernel.shapes) == 1:
        return timing(entry)
    return f"{amount(kernel.total_ns, 'ns')} in {len(kernel.shapes)} shapes; this one {timing(entry)}"


def missing_checks(results: Results) -> Checks:
    """Those of the kernel that the answer is about, or else of the largest that has a command."""
    first = results.triage.first
    kernels = [first.most_promising] if isinstance(first, KernelTotal) else []
    return next((kernel.checks for kernel in (*kernels, *results.kernels) if kernel.checks.command), Checks())


def adds_up_families(triage: Triage) -> bool:
    """With one family, or one kernel in each, the table of kernels says it all."""
    return 1 < len(triage.families) < len(triage.kernels)


def saving(kernel: KernelTotal, triage: Triage) -> tuple[float, str]:
    """Give what the kernel's own fix saves, or else what the best change to the program takes off it."""
    if kernel.saving_ns:
        return kernel.saving_ns, amount(kernel.saving_ns, "ns")
    for advice in triage.advice:
        if saving_ns := advice.pattern.savings_by_kernel.get(kernel.shapes[0].launch.kernel):
            how = "in NHWC" if advice.pattern.remedy == "channels-last" else "fused"
            return saving_ns, f"{amount(saving_ns, 'ns')} {how}"
    return 0, labels.saving(kernel.shapes[0])


def limiters(entry: KernelResult) -> str:
    """What holds the occupancy under 100%, for a narrow cell."""
    if entry.occupancy is None or entry.occupancy.theoretical_pct >= 100:
        return ""
    return "by " + ", ".join(LIMITER_TITLES[limiter] for limiter in entry.occupancy.limiters)


def whole_name(entry: KernelResult) -> str:
    """With namespaces and template arguments. The parameters can run to thousands of characters."""
    return without_return_type(without_parameters(without_numba_tag(entry.launch.kernel)))


def timing(entry: KernelResult) -> str:
    """The total and the time of one launch, each named."""
    if entry.launches == 1:
        return f"{amount(entry.total_ns, 'ns')}, 1 launch"
    launches = counted(entry.launches, "launch", "launches")
    return f"{amount(entry.total_ns, 'ns')} in total, {launches}, median {labels.duration(entry)}"


def ranked_steps(triage: Triage, rows: int = _MOST_SAVERS) -> Iterator[tuple[Advice | KernelTotal, str]]:
    """Give each thing to do with its words, or only its gain where the answer or a line above says how."""
    if isinstance(triage.first, KernelTotal):
        told = {_how_to(triage.first.most_promising)}
    else:
        told = set()
    shown = {id(kernel) for kernel in triage.savers[:rows]}
    for kernel in triage.ranking:
        if isinstance(kernel, Advice) and kernel is not triage.first:
            yield kernel, " ".join(filter(None, (kernel.summary, kernel.gain, kernel.advice)))
        if isinstance(kernel, Advice) or id(kernel) not in shown:
            continue
        shapes, steps = kernel.best_shape_by_fix[:_MOST_FIXES], []
        for shape in shapes:
            step = shape.answer.next_step
            if shape.answer.gain and _how_to(shape) in told:
                step = shape.answer.gain
            told.add(_how_to(shape))
            steps.append(f"At {shape.configuration}: {step}" if len(shapes) > 1 else step)
        yield kernel, " ".join(steps)


def _how_to(entry: KernelResult) -> str:
    advice = (advice_text(found, entry.launch) for found in entry.opportunities if found.fix == entry.answer.fix)
    return next(advice, entry.answer.next_step)


def _line(entry: Advice | KernelTotal, words: str) -> Line:
    if isinstance(entry, Advice):
        return Strong(f"{entry.title}:"), words
    return name(entry.short_name), Strong(f"could save {amount(entry.saving_ns, 'ns')}."), words


def _family_table(triage: Triage, rows: int) -> Iterator[Block]:
    if not adds_up_families(triage):
        return
    table = [
        (
            capitalised(family.name),
            amount(family.total_ns, "ns"),
            amount(family.share_pct, "%"),
            f"{len(family.kernels):,}",
            f"{family.launches:,}",
            amount(family.saving_ns or None, "ns"),
        )
        for family in triage.families[:rows]
    ]
    yield filled_table(("Family", "Time", "Share", "Kernels", "Launches", "Could save"), table, numeric=(1, 2, 3, 4, 5))
    if len(triage.families) > rows:
        rest = counted(len(triage.families) - rows, "more family", "more families")
        yield Paragraph([f"And {rest}, in the HTML and JSON reports."])


def _kernel_table(triage: Triage, rows: int) -> Iterator[Block]:
    table = [
        (
            name(_with_shape_count(kernel)),
            amount(kernel.total_ns, "ns"),
            amount(kernel.share_pct, "%"),
            kernel.shapes[0].bottleneck,
            _verdict(kernel.shapes[0]),
            saving(kernel, triage)[1],
        )
        for kernel in triage.kernels[:rows]
    ]
    yield filled_table(
        ("Kernel", "Time", "Share", "Limited by", "More occupancy", "Could save"), table, numeric=(1, 2, 5)
    )
    yield from more(triage.kernels, rows, "kernel")
    if any(len(kernel.shapes) > 1 for kernel in triage.kernels[:rows]):
        yield Paragraph(["For a kernel with several shapes, the limit and the verdict are those of the largest."])


def _verdict(entry: KernelResult) -> str:
    """A verdict is about theoretical occupancy, which misleads where far less is achieved."""
    verdict, achieved = labels.VERDICTS[entry.forecast.verdict], entry.launch.get("achieved_occupancy_pct")
    if achieved is not None and achieved < (entry.theoretical_pct or 0) / 2:
        return f"{verdict}; {percent(achieved)} achieved"
    return verdict


def _with_shape_count(kernel: KernelTotal) -> str:
    if len(kernel.shapes) > 1:
        return f"{kernel.short_name} ({len(kernel.shapes)} shapes)"
    return kernel.short_name


def shapes(triage: Triage, rows: int) -> Iterator[Block]:
    """The largest shapes of the kernels in the table that have several."""
    several = [shape for kernel in triage.kernels[:rows] if len(kernel.shapes) > 1 for shape in kernel.shapes]
    several.sort(key=lambda shape: -(shape.total_ns or 0))
    table = [
        (name(labels.label(shape)), timing(shape), shape.bottleneck, labels.VERDICTS[shape.forecast.verdict])
        for shape in several[:rows]
    ]
    if table:
        header = ("Shape", "Time", "Limited by", "More occupancy")
        yield Folded("Launch shapes", [Table(header, table), *more(several, rows, "shape")])
