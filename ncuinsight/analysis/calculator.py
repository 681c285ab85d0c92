"""Answers the calculator's question for each kernel of a build log, or for figures given by hand."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.errors import InputError
from ncuinsight.gpu.architectures import ARCHITECTURES, KIB, Architecture, ComputeCapability, version_text
from ncuinsight.gpu.occupancy.limits import Demand, Fit, calculate, smallest_carve_out
from ncuinsight.gpu.occupancy.observed import interpret
from ncuinsight.gpu.occupancy.steps import headroom, next_step, steps
from ncuinsight.gpu.occupancy.target import better_block_size, reach
from ncuinsight.model.findings import Finding
from ncuinsight.model.occupancy import Calculation, Observation, Target
from ncuinsight.model.profile import Build, Notice


class Question(Struct, frozen=True):
    """`shared_bytes` adds to a log's static shared memory; `registers` and `barriers` replace the log's."""

    block_size: int
    compute_capability: ComputeCapability | None = None
    registers: int | None = None
    shared_bytes: int = 0
    barriers: int | None = None
    carve_out: int | Fraction | None = None  # bytes, or a share of the largest
    observed_pct: float | None = None
    target_pct: float | None = None


def answer(question: Question, builds: Sequence[Build] = ()) -> tuple[list[Calculation], list[Notice]]:
    """A calculation per kernel and GPU, the lowest occupancy first. Raises InputError for impossible figures."""
    chosen, notices = _builds_for(question.compute_capability, builds)
    results = list({_identity(result): result for result in (_calculation(question, b) for b in chosen)}.values())
    if question.observed_pct is not None and len(results) > 1:
        results = _assign_observation(results, notices)
    results.sort(key=lambda result: (result.occupancy.theoretical_pct, -(result.registers or 0)))
    return results, [*notices, *_cautions(results)]


def _cautions(results: Sequence[Calculation]) -> Iterator[Notice]:
    if any(result.registers is None for result in results):
        yield Notice("registers-unknown", "Without a register count this is an upper bound: add --registers.")
    if any(result.shared_bytes > 48 * KIB and result.occupancy.blocks_per_sm for result in results):
        attribute = "cudaFuncAttributeMaxDynamicSharedMemorySize"
        yield Notice("shared-opt-in", f"A block with over 48 KiB of shared memory launches only with {attribute} set.")


def _identity(result: Calculation) -> tuple[object, ...]:
    """A kernel in a header is compiled once for each file that includes it."""
    return result.kernel, result.gpu, result.registers, result.shared_bytes, result.barriers


def _builds_for(gpu: ComputeCapability | None, builds: Sequence[Build]) -> tuple[Sequence[Build | None], list[Notice]]:
    if not builds:
        return [None], []
    if gpu is None:
        return _for_known_targets(builds)
    by_kernel: dict[str, list[Build]] = {}
    for build in builds:
        by_kernel.setdefault(build.mangled, []).append(build)
    chosen = [build for versions in by_kernel.values() for build in _code_that_runs(gpu, versions)]
    foreign = sorted({target for b in chosen if (target := b.compute_capability) and not _is_compatible(target, gpu)})
    if not foreign:
        return chosen, []
    message = (
        f"Code built for CC {', '.join(map(version_text, foreign))} does not run as it is on CC {version_text(gpu)}, "
        f"where its registers may differ: build with -arch=sm_{gpu[0]}{gpu[1]} for the real count."
    )
    return chosen, [Notice("other-architecture", message)]


def _for_known_targets(builds: Sequence[Build]) -> tuple[Sequence[Build], list[Notice]]:
    """One unlisted target among several does not cost the user the others."""
    known = [build for build in builds if build.compute_capability in ARCHITECTURES]
    if not known or len(known) == len(builds):
        return builds, []
    message = f"Left out {len(builds) - len(known)} of {len(builds)} builds, whose GPU is not known: name it with --cc."
    return known, [Notice("unknown-architecture", message)]


def _is_compatible(target: ComputeCapability, gpu: ComputeCapability) -> bool:
    return target[0] == gpu[0] and target <= gpu


def _code_that_runs(gpu: ComputeCapability, versions: list[Build]) -> list[Build]:
    """The driver's choice: the newest code that is not newer than the GPU."""
    targets = {build.compute_capability for build in versions if build.compute_capability}
    best = max((target for target in targets if target <= gpu), default=min(targets, default=None))
    return [build for build in versions if build.compute_capability == best]


def _assign_observation(results: list[Calculation], notices: list[Notice]) -> list[Calculation]:
    """An observed figure is one kernel's. If some kernel gives it, the others have nothing to explain."""
    agrees = [result.observed is not None and result.observed.relation == "agrees" for result in results]
    held = "only the kernels that give it" if any(agrees) else "every kernel"
    message = f"The log has several kernels, and --observed was held against {held}: choose one with --kernel."
    notices.append(Notice("several-kernels", message))
    if not any(agrees):
        return results
    return [
        result if agreed else replace(result, observed=None, findings=_certain(result.findings))
        for result, agreed in zip(results, agrees, strict=True)
    ]


def _certain(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.confidence == "confirmed")


def _calculation(question: Question, build: Build | None) -> Calculation:
    version, sm = _architecture(question, build)
    registers, origin = _registers(question, build)
    fit = calculate(sm, _demand(question, build, sm, registers))
    target = None if question.target_pct is None else reach(fit, question.target_pct)
    observed = None
    if question.observed_pct is not None:
        observed = interpret(fit, question.observed_pct, registers_are_final=origin == "nvlink")
    return Calculation(
        kernel=build.kernel if build else None,
        gpu=sm.name,
        compute_capability=version_text(version),
        block_size=question.block_size,
        registers=registers,
        registers_from=origin,
        shared_bytes=fit.demand.shared_bytes or 0,
        barriers=fit.demand.barriers,
        occupancy=fit.occupancy,
        next_step=next_step(fit),
        steps=steps(fit),
        headroom=headroom(fit),
        better_block_size=better_block_size(fit),
        target=target,
        observed=observed,
        findings=_findings(fit, build.registers if build and origin == "nvlink" else None, observed, target),
    )


def _findings(
    fit: Fit, before_link: int | None, observed: Observation | None, target: Target | None
) -> tuple[Finding, ...]:
    if not before_link and observed is None:
        return ()
    from ncuinsight.rules.linked_registers import linked_finding, suspected_finding  # loads every rule

    cap = target.step.max_registers if target and target.step else None
    finding = None
    if before_link:
        finding = linked_finding(fit, before_link, cap)
    elif observed:
        finding = suspected_finding(fit, observed, cap)
    return (finding,) if finding else ()


def _architecture(question: Question, build: Build | None) -> tuple[ComputeCapability, Architecture]:
    version = question.compute_capability or (build.compute_capability if build else None)
    source = build.source if build and not question.compute_capability else "--cc"
    if version is None:
        raise InputError(source, "the GPU is not named", "give its compute capability, such as --cc 8.6")
    if version not in ARCHITECTURES:
        known = ", ".join(map(version_text, ARCHITECTURES))
        remedy = f"give --cc as one of {known}, or run `ncuinsight report` on a profile, which holds the GPU's limits"
        raise InputError(source, f"compute capability {version_text(version)} is not known", remedy)
    return version, ARCHITECTURES[version]


def _registers(
    question: Question, build: Build | None
) -> tuple[int | None, Literal["ptxas", "nvlink", "--registers"] | None]:
    if question.registers is not None:
        return question.registers, "--registers"
    if build and build.linked_registers is not None:
        return build.linked_registers, "nvlink"
    if build and build.registers is not None:
        return build.registers, "ptxas"
    return None, None


def _demand(question: Question, build: Build | None, sm: Architecture, registers: int | None) -> Demand:
    if question.block_size > sm.max_block_size:
        cause = f"{sm.name} has no blocks of {question.block_size} threads"
        raise InputError("--block", cause, f"give {sm.max_block_size} or fewer")
    if registers is not None and registers > sm.max_registers_per_thread:
        source = build.source if build and question.registers is None else "--registers"
        cause = f"a thread on {sm.name} cannot have {registers} registers"
        raise InputError(source, cause, f"check the GPU, or give --registers {sm.max_registers_per_thread} or fewer")
    carve_out = question.carve_out
    if isinstance(carve_out, Fraction):
        carve_out = math.floor(carve_out * (sm.max_shared_bytes or 0))
    if carve_out is not None and (carve_out := smallest_carve_out(sm, carve_out)) is None:
        cause = f"{sm.name} has less shared memory than that"
        raise InputError("--carve-out", cause, f"give at most {sm.max_shared_bytes} bytes")
    if build and question.barriers is None:
        barriers = build.barriers
    else:
        barriers = question.barriers
    shared_bytes = question.shared_bytes + (_static_shared(build, sm) if build else 0)
    return Demand(question.block_size, registers, shared_bytes, barriers, carve_out)


def _static_shared(build: Build, sm: Architecture) -> int:
    """For Hopper alone, nvlink counts the driver's reserve. The loader takes it off only if the log names the GPU."""
    counts_reserve = sm.family == "Hopper" and build.compute_capability is None and build.linked_registers is not None
    if counts_reserve:
        return max(0, build.shared_bytes - sm.reserved_shared_bytes)
    return build.shared_bytes
