"""An entry of `kernels`."""

from typing import Annotated, Literal

from msgspec import Struct

from ncuinsight.model.forecast import Verdict
from ncuinsight.model.results import KernelResult
from ncuinsight.render.forecast import what_if
from ncuinsight.render.json.answer import AnswerJson, write_answer
from ncuinsight.render.json.code import CodeJson, write_code
from ncuinsight.render.json.findings import ChecksJson, FindingJson, write_findings
from ncuinsight.render.json.keys import about, added, project
from ncuinsight.render.json.launch import LaunchJson, write_launch
from ncuinsight.render.json.occupancy import (
    ForecastPointJson,
    OccupancyJson,
    OutlookJson,
    WhatIfJson,
    write_occupancy,
    write_outlook,
    write_point,
    write_what_if,
)
from ncuinsight.render.json.opportunities import OpportunityJson, TogetherJson, write_opportunity, write_together
from ncuinsight.render.json.references import KernelReferenceJson, References

Unit = (
    Literal["dram", "l2", "l1", "shared", "atomic", "issue"]
    | Literal["fp32", "fp16", "fp64", "integer", "special-function", "tensor", "tcgen05", "load-store"]
    | Literal["memory", "compute"]
)


class UnitLoadJson(Struct):
    unit: Annotated[Unit, about("memory and compute stand in where the file does not say which unit.")]
    title: str
    load_pct: float
    roof_pct: float


class TensorJson(Struct):
    type: Annotated[str, about("Of most inputs: FP16, BF16, TF32, FP8, FP4 or INT8.")]
    tflops: Annotated[float, about("Executed, so with padding; a multiply-add counts as two.")]
    peak_pct: Annotated[float | None, about("Of the GPU's dense peak for that type, at the capture's clock.")]


class KernelJson(KernelReferenceJson):
    """One kernel in one configuration; repeats are one entry."""

    short_name: str
    configuration: Annotated[str, about("What tells it from other entries of that name, or empty.")]
    launches: int
    duration_ns: Annotated[float | None, about("The median.")]
    duration_range_ns: tuple[float, float] | None
    total_ns: float | None
    share_pct: Annotated[float | None, about("Of the kernel time in its input.")]
    bottleneck: str
    saving_ns: Annotated[float, about("What the best forecast point would take off total_ns.")]
    fix_saving_ns: Annotated[
        float, added("What the best fix that its user can make, more occupancy included, would take off total_ns.")
    ]
    occupancy: OccupancyJson
    verdict: Verdict
    answer: AnswerJson
    opportunities: Annotated[
        list[OpportunityJson], added("The largest expected gain first; each is for that fix alone.")
    ]
    together: Annotated[TogetherJson | None, added("All the sized opportunities at once; null where there is none.")]
    findings: list[FindingJson]
    forecast: list[ForecastPointJson]
    what_if: Annotated[
        list[WhatIfJson],
        added(
            "Every cap that reaches a higher step, then every other block size that can launch: "
            "32, 64 and the multiples of 128. Losses are listed too."
        ),
    ]
    outlook: OutlookJson
    checks: ChecksJson
    units: Annotated[
        list[UnitLoadJson],
        about("Each unit's utilisation and practical roof, in percent of its peak; the nearest to its roof first."),
    ]
    tensor: Annotated[TensorJson | None, added("Its matrix operations; null where the input counts none.")]
    code: Annotated[CodeJson | None, added("What its machine code does; null where the input has none.")]
    launch: LaunchJson
    metrics: Annotated[
        dict[str, int | float],
        about("Medians in base units, under the column names of Profile.to_frame(). What the file lacks is absent."),
    ]


def write_kernel(kernel: KernelResult, references: References, private: bool) -> KernelJson:
    return project(
        kernel,
        KernelJson,
        **references.to(kernel),
        duration_ns=kernel.launch.get("duration_ns"),
        saving_ns=kernel.occupancy_saving_ns,
        fix_saving_ns=kernel.saving_ns,
        occupancy=write_occupancy(kernel),
        verdict=kernel.forecast.verdict,
        answer=write_answer(kernel.answer),
        opportunities=[write_opportunity(entry, kernel) for entry in kernel.opportunities],
        together=kernel.together and write_together(kernel.together),
        findings=write_findings(kernel.findings, kernel.answer, kernel),
        forecast=[write_point(point, kernel) for point in kernel.forecast_alone.points],
        what_if=[write_what_if(way) for way in what_if(kernel)],
        outlook=write_outlook(kernel),
        units=kernel.loads,
        code=write_code(kernel.code) if kernel.code else None,
        launch=write_launch(kernel.launch, private),
        metrics=dict(sorted(kernel.launch.metrics.items())),
    )
