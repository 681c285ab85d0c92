"""Where an application's time goes, and the changes to the program as a whole."""

from typing import Annotated

from msgspec import Struct

from ncuinsight.model.findings import Confidence
from ncuinsight.model.results import RangeTotal
from ncuinsight.model.triage import Advice, Family, KernelTotal, Remedy
from ncuinsight.render.json.answer import figures_of
from ncuinsight.render.json.keys import about, added, project
from ncuinsight.render.json.references import KernelReferenceJson, References


class KernelTotalJson(Struct):
    id: Annotated[int | None, about("The place of its largest shape in kernels[].")]
    name: str
    short_name: str
    launches: int
    total_ns: float | None
    share_pct: float | None
    fix_saving_ns: float
    shapes: Annotated[list[int | None], about("Its entries in kernels[], largest first.")]


class FamilyJson(Struct):
    name: Annotated[
        str,
        about("Such as GEMM, attention, normalisation, layout conversion, elementwise or other. More may be added."),
    ]
    launches: int
    total_ns: float | None
    share_pct: float | None
    fix_saving_ns: float
    kernels: Annotated[list[KernelTotalJson], about("Each kernel over all its launch shapes, largest first.")]


class AdviceJson(Struct):
    fix: Remedy
    confidence: Confidence
    launches: int
    total_ns: Annotated[float, about("The time of the launches concerned. It is not a gain.")]
    share_pct: float
    speedup: Annotated[float | None, added("Of the whole program; null where the input cannot size it.")]
    low: Annotated[float | None, added()]
    high: Annotated[float | None, added()]
    saving_ns: Annotated[
        float | None,
        added("Of the wall-clock time; else of the kernel time, or a graph's of an assumed launch time."),
    ]
    summary: str
    advice: str
    kernels: Annotated[
        list[KernelReferenceJson], about("Largest first; for fuse, the costliest chain in launch order.")
    ]


class StepJson(Struct):
    times_from: Annotated[str, about("The tool whose times the totals and shares are: ncu, torch.profiler, nsys.")]
    busy_ns: Annotated[float, about("The time in which the GPU works. From ncu's times, it is an estimate.")]
    wall_ns: Annotated[float | None, about("From --step-time, a capture's marked step, or a trace.")]
    wall_is_traced: Annotated[bool, about("Whether wall_ns includes what a tracer cost the CPU.")]
    idle_pct: float | None


class KernelInRangeJson(KernelReferenceJson):
    total_ns: float


class RangeJson(Struct):
    name: str
    total_ns: float
    share_pct: float
    kernels: list[KernelInRangeJson]


def write_family(family: Family, references: References) -> FamilyJson:
    kernels = [_write_kernel_total(kernel, references) for kernel in family.kernels]
    return project(family, FamilyJson, fix_saving_ns=family.saving_ns, kernels=kernels)


def _write_kernel_total(kernel: KernelTotal, references: References) -> KernelTotalJson:
    shapes = [references.to(shape)["id"] for shape in kernel.shapes]
    return project(
        kernel, KernelTotalJson, **references.to(kernel.shapes[0]), fix_saving_ns=kernel.saving_ns, shapes=shapes
    )


def write_advice(advice: Advice, references: References) -> AdviceJson:
    return project(
        advice.pattern,
        AdviceJson,
        fix=advice.pattern.remedy,
        **figures_of(advice.pattern.estimate),
        summary=advice.summary,
        advice=advice.advice,
        kernels=[references.to(kernel) for kernel in advice.pattern.kernels],
    )


def write_range(total: RangeTotal, references: References) -> RangeJson:
    kernels = [references.to(kernel) | {"total_ns": time} for kernel, time in total.kernels]
    return project(total, RangeJson, kernels=kernels)
