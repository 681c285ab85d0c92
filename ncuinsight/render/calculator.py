"""The answers of `ncuinsight occupancy`, as text."""

from collections.abc import Iterator, Sequence

import click
from rich.console import Group, RenderableType

from ncuinsight.explain.calculator import explanation_text, observation_text, target_text
from ncuinsight.explain.occupancy import headroom_text, needs_text
from ncuinsight.model.findings import Finding
from ncuinsight.model.occupancy import LIMITER_TITLES, Calculation, Step
from ncuinsight.model.quantities import counted, percent
from ncuinsight.render.console import columns, hanging, lay_out, plain
from ncuinsight.sanitise import clip

_CAUTION = (
    "More occupancy helps only while warps wait on latency: once memory or a pipe is saturated, more warps only wait. "
    "To learn which holds here, run `ncuinsight report` on a profile."
)
_LABEL_WIDTH = 12


def to_text(results: Sequence[Calculation], *, width: int = 100) -> str:
    """A row for each of several kernels, then in detail the first, and any with a finding or a missed target."""
    detailed = [results[0], *(one for one in results[1:] if one.findings or (one.target and not one.target.met))]
    parts: list[RenderableType] = [_table(results, width)] if len(results) > 1 else []
    parts += [part for result in detailed for part in _detail(result, width)]
    if len(detailed) < len(results):
        parts.append(plain("For another kernel's detail, add --kernel REGEX."))
    if any(0 < result.occupancy.theoretical_pct < 100 for result in detailed):
        parts.append(plain(_CAUTION))
    return click.unstyle("\n".join(lay_out([part], width) for part in parts))


def _table(results: Sequence[Calculation], width: int) -> RenderableType:
    header = "occupancy", "blocks", "registers", "shared", "CC", "limited by"
    rows = [
        (
            percent(result.occupancy.theoretical_pct),
            str(result.occupancy.blocks_per_sm),
            "?" if result.registers is None else str(result.registers),
            f"{result.shared_bytes:,}",
            result.compute_capability,
            ", ".join(result.occupancy.limiters),
        )
        for result in results
    ]
    taken = sum(max(map(len, column)) + 2 for column in zip(header, *rows, strict=True))
    names = (clip(result.kernel or "", max(24, width - taken)) for result in results)
    return columns((*header, "kernel"), ((*row, name) for row, name in zip(rows, names, strict=True)), range(5))


def _detail(result: Calculation, width: int) -> Iterator[RenderableType]:
    name = [plain(clip(result.kernel, 3 * width))] if result.kernel else []
    yield Group(*name, plain(_headline(result)))
    yield _labelled(_facts(result))
    for finding in result.findings:
        yield Group(plain(f"{finding.rule} ({finding.confidence})"), _labelled(_finding(finding)))


def _labelled(facts: Iterator[tuple[str, str]]) -> RenderableType:
    """A fact with no label is a bullet under the one above."""
    rows = ((label, plain(text) if label else hanging([("-", plain(text))], 2)) for label, text in facts)
    return hanging(rows, _LABEL_WIDTH)


def _headline(result: Calculation) -> str:
    occupancy = result.occupancy
    if not occupancy.blocks_per_sm:
        resources = " and ".join(LIMITER_TITLES[limiter] for limiter in occupancy.limiters)
        return f"0% theoretical occupancy: the launch would fail, as not one block fits in the SM's {resources}."
    limiters = " and ".join(
        f"the SM's maximum of {occupancy.limits[limiter]} blocks" if limiter == "blocks" else LIMITER_TITLES[limiter]
        for limiter in occupancy.limiters
    )
    return (
        f"{'At most ' if occupancy.unknown else ''}{percent(occupancy.theoretical_pct)} theoretical occupancy: "
        f"{counted(occupancy.blocks_per_sm, 'block')} per SM, {occupancy.warps_per_sm} of {occupancy.max_warps} warps"
        + ("." if occupancy.warps_per_sm == occupancy.max_warps else f", limited by {limiters}.")
    )


def _facts(result: Calculation) -> Iterator[tuple[str, str]]:
    yield "Given", _given(result)
    limits = ", ".join(f"{LIMITER_TITLES[name]} {blocks}" for name, blocks in result.occupancy.limits.items())
    yield "Limits", f"Blocks per SM by {limits}."
    if result.next_step:
        yield "Next step", _step(result.next_step)
    if result.better_block_size:
        threads, pct = result.better_block_size
        yield (
            "Block size",
            f"{threads} threads give {percent(pct)}, if registers and shared memory stay the same.",
        )
    if headroom := headroom_text(result.headroom):
        yield "Headroom", headroom
    if result.target:
        yield "Target", target_text(result.target, result)
    if result.observed:
        yield "Observed", observation_text(result.observed, result)
        yield from (("", explanation_text(explanation)) for explanation in result.observed.explanations)


def _given(result: Calculation) -> str:
    if result.registers is None:
        registers = "registers unknown"
    else:
        registers = counted(result.registers, "register")
    if result.registers_from in ("ptxas", "nvlink"):
        registers += f" (from {result.registers_from})"
    shared = "no shared memory"
    if result.shared_bytes:
        shared = f"{counted(result.shared_bytes, 'byte')} of shared memory"
    barriers = f", {counted(result.barriers, 'barrier')}" if result.barriers else ""
    return f"{result.gpu}, {counted(result.block_size, 'thread')} per block, {registers}, {shared}{barriers}."


def _step(step: Step) -> str:
    blocks = counted(step.blocks_per_sm, "block")
    return f"{percent(step.theoretical_pct)}, {blocks} per SM, needs {needs_text(step)}."


def _finding(finding: Finding) -> Iterator[tuple[str, str]]:
    yield "Why", " ".join((finding.summary, *finding.doubts))
    if finding.experiment:
        yield "Check", finding.experiment
    yield "Advice", finding.advice
