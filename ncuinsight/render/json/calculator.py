"""The document of `occupancy`."""

from collections.abc import Sequence

from msgspec import Struct

from ncuinsight.explain.calculator import explanation_text, observation_text, target_text
from ncuinsight.explain.occupancy import headroom_text, needs_text
from ncuinsight.model.occupancy import Calculation, Observation, Step, Target
from ncuinsight.model.profile import Notice
from ncuinsight.render.json.findings import FindingJson, WarningJson
from ncuinsight.render.json.keys import SCHEMA_VERSION, project, to_indented, to_plain


class StepJson(Struct):
    blocks_per_sm: int
    warps_per_sm: int
    theoretical_pct: float
    needs: str
    max_registers: int | None
    max_shared_bytes: int | None
    carve_out_bytes: int | None
    max_barriers: int | None


class BlockSizeJson(Struct):
    block_size: int
    theoretical_pct: float


class TargetJson(Struct):
    pct: float
    met: bool
    summary: str
    step: StepJson | None


class ExplanationJson(Struct):
    resource: str
    least: int
    most: int
    text: str


class ObservationJson(Struct):
    pct: float
    relation: str
    blocks_per_sm: int
    whole_blocks: bool
    summary: str
    explanations: list[ExplanationJson]


class CalculationJson(Struct):
    kernel: str | None
    theoretical_pct: float
    blocks_per_sm: int
    warps_per_sm: int
    max_warps_per_sm: int
    limiters: list[str]
    limits: dict[str, int]
    gpu: str
    compute_capability: str
    block_size: int
    registers: int | None
    registers_from: str | None
    shared_bytes: int
    barriers: int | None
    next_step: StepJson | None
    steps: list[StepJson]
    headroom: str | None
    better_block_size: BlockSizeJson | None
    target: TargetJson | None
    observed: ObservationJson | None
    findings: list[FindingJson]


def to_json(results: Sequence[Calculation], notices: Sequence[Notice]) -> str:
    """Write every kernel. The top level repeats the first, which has the lowest occupancy."""
    kernels = [to_plain(_write_calculation(result)) for result in results]
    warnings = [to_plain(project(notice, WarningJson)) for notice in notices]
    return to_indented({"schema_version": SCHEMA_VERSION, **kernels[0], "kernels": kernels, "warnings": warnings})


def _write_calculation(result: Calculation) -> CalculationJson:
    occupancy = result.occupancy
    return project(
        result,
        CalculationJson,
        theoretical_pct=occupancy.theoretical_pct,
        blocks_per_sm=occupancy.blocks_per_sm,
        warps_per_sm=occupancy.warps_per_sm,
        max_warps_per_sm=occupancy.max_warps,
        limiters=occupancy.limiters,
        limits=occupancy.limits,
        next_step=result.next_step and _write_step(result.next_step),
        steps=[_write_step(step) for step in result.steps],
        headroom=headroom_text(result.headroom),
        better_block_size=result.better_block_size and BlockSizeJson(*result.better_block_size),
        target=result.target and _write_target(result.target, result),
        observed=result.observed and _write_observation(result.observed, result),
    )


def _write_step(step: Step) -> StepJson:
    return project(step, StepJson, needs=needs_text(step))


def _write_target(target: Target, result: Calculation) -> TargetJson:
    step = target.step and _write_step(target.step)
    return project(target, TargetJson, summary=target_text(target, result), step=step)


def _write_observation(observed: Observation, result: Calculation) -> ObservationJson:
    explanations = [project(found, ExplanationJson, text=explanation_text(found)) for found in observed.explanations]
    return project(observed, ObservationJson, summary=observation_text(observed, result), explanations=explanations)
