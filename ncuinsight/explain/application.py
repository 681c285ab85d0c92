"""The words for a whole application: where its time goes, and what to do first."""

from collections.abc import Iterator

from ncuinsight.explain.causes import CAPTURE_MORE
from ncuinsight.model.findings import Evidence
from ncuinsight.model.names.families import OTHER
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.operations import operation_of
from ncuinsight.model.quantities import counted, listing, percent, quantity
from ncuinsight.model.results import Answer
from ncuinsight.model.triage import Advice, Family, KernelTotal, Outlook, Pattern, Triage

_NAMED_FAMILIES = 3
_NAMED_FAMILY_PCT = 10
_NAMED_LINKS = 4


def describe_application(triage: Triage, outlook: Outlook) -> Answer:
    if outlook.total_ns is None:
        headline = "This input has no kernel times, so it cannot tell which of these kernels matter."
        return Answer(headline, outlook.confidence, CAPTURE_MORE, tuple(_proof(outlook)), asks_for_capture=True)
    headline = f"{_where_time_goes(triage)} {_what_can_be_gained(outlook, triage)}"
    step, command = _next_step(outlook, triage)
    proof = tuple(_proof(outlook))
    return Answer(headline, outlook.confidence, step, proof, asks_for_capture=bool(command), command=command)


def _where_time_goes(triage: Triage) -> str:
    """By family where that adds something up, and else by kernel."""
    largest = triage.families[0]
    if largest.name == OTHER or len(largest.kernels) == 1 or len(triage.families) == 1:
        return _largest_kernel(triage.kernels[0])
    others = [family for family in triage.families[1:_NAMED_FAMILIES] if _is_notable(family)]
    shares = [f"{percent(largest.share_pct or 0)} of the kernel time goes to {_work_of(largest)}"]
    shares += [f"{percent(family.share_pct or 0)} to {_work_of(family)}" for family in others]
    return f"{listing(shares)}."


def _is_notable(family: Family) -> bool:
    return family.name != OTHER and (family.share_pct or 0) >= _NAMED_FAMILY_PCT


def _work_of(family: Family) -> str:
    if family.name in ("elementwise", "sparse", "optimiser"):
        return f"{family.name} kernels"
    return family.name


def _largest_kernel(kernel: KernelTotal) -> str:
    opening = f"{percent(kernel.share_pct or 0)} of the kernel time goes to {kernel.short_name}"
    findings = kernel.shapes[0].findings
    if len(kernel.shapes) > 1:
        opening += f" in {len(kernel.shapes):,} shapes"
    if findings and findings[0].confidence != "possible":
        joint = ", where" if len(kernel.shapes) == 1 else "; in the largest,"
        return f"{opening}{joint} {findings[0].gist}."
    return f"{opening}."


def _what_can_be_gained(outlook: Outlook, triage: Triage) -> str:
    first = outlook.first
    if isinstance(first, Advice):
        return first.summary
    if outlook.saving_pct is None:
        return "This input cannot tell what would make these kernels faster."
    if outlook.worthwhile:
        if len(triage.kernels) == 1:
            where = ""
        else:
            where = f", the largest part in {first.short_name}"
        return f"Fixes could save about {percent(outlook.saving_pct)} of the kernel time{where}."
    if outlook.saving_pct:
        return f"The fixes that this input can size would save only {percent(max(outlook.saving_pct, 0.1))}."
    if outlook.occupancy_helps is None:
        return "This input cannot tell for all of these kernels whether more occupancy would help."
    if outlook.occupancy_helps:
        return "Nothing here would gain enough from more occupancy to pay for it."
    return "Nothing that you can change here would gain from more occupancy."


def _next_step(outlook: Outlook, triage: Triage) -> tuple[str, tuple[str, ...]]:
    """The step, and the ncu call if it is to capture more."""
    first = outlook.first
    if isinstance(first, Advice):
        return first.advice, ()
    shape = first.most_promising
    where = f" ({shape.configuration})" if shape.configuration else ""
    if not outlook.worthwhile and first is not triage.kernels[0]:
        where += ", the largest kernel of your own"
    return f"Start with {first.short_name}{where}. {shape.answer.next_step}", shape.answer.command


def _proof(outlook: Outlook) -> Iterator[Evidence]:
    if outlook.total_ns is not None:
        yield Evidence("Kernel time", outlook.total_ns, "ns")
    yield Evidence("Launches", outlook.launches)
    if isinstance(outlook.first, Advice):
        yield Evidence(f"Time in {_SUBJECTS[outlook.first.pattern.remedy]}", outlook.first.pattern.total_ns, "ns")
    if outlook.saving_pct:
        yield Evidence("Kernel time that fixing your kernels could save", outlook.saving_pct, "%")


_SUBJECTS = {"channels-last": "layout conversions", "fuse": "memory-bound chains", "cuda-graph": "tiny launches"}


def describe_pattern(pattern: Pattern) -> Advice:
    match pattern.remedy:
        case "channels-last":
            return _channels_last(pattern)
        case "fuse":
            return _fuse(pattern)
        case "cuda-graph":
            return _cuda_graph(pattern)


def _channels_last(pattern: Pattern) -> Advice:
    return Advice(
        pattern,
        "Use channels_last",
        f"cuDNN converts tensors between NCHW and NHWC {counted(pattern.launches, 'time')}, for {_cost(pattern)}.",
        "Keep tensors in NHWC, which the tensor-core convolutions need. In PyTorch, call "
        ".to(memory_format=torch.channels_last) on the model and on its input.",
    )


def _fuse(pattern: Pattern) -> Advice:
    names = [operation_of(kernel.launch.kernel) or kernel.short_name for kernel in pattern.kernels[:_NAMED_LINKS]]
    if len(pattern.kernels) > _NAMED_LINKS:
        names.append(f"{len(pattern.kernels) - _NAMED_LINKS} more")
    launches = [kernel.launch for kernel in pattern.kernels]
    if any(library_of(launch.kernel) == "PyTorch" for launch in launches):
        how = "Fuse them with torch.compile, so that intermediate results stay in registers."
    elif any(language_of(launch) == "cupy" for launch in launches):
        how = "Fuse them with cupy.fuse or one ElementwiseKernel, so that intermediate results stay in registers."
    else:
        how = "Where one reads what the one before it wrote, merge them, so that the data crosses DRAM once."
    if pattern.chains == 1:
        chains = "one after another"
    else:
        chains = f"in {counted(pattern.chains, 'chain')}"
    return Advice(
        pattern,
        "Fuse memory-bound kernels",
        f"{pattern.launches:,} memory-bound launches run {chains}, for {_cost(pattern)}.",
        f"{how} {'The chain' if pattern.chains == 1 else 'The costliest chain'} is {' → '.join(names)}.",
    )


def _cuda_graph(pattern: Pattern) -> Advice:
    if any(library_of(kernel.launch.kernel) == "PyTorch" for kernel in pattern.kernels):
        how = 'torch.cuda.graph, or torch.compile with mode="reduce-overhead"'
    else:
        how = "stream capture"
    return Advice(
        pattern,
        "Launch a CUDA graph",
        f"{counted(pattern.launches, 'launch', 'launches')} average only "
        f"{quantity(pattern.total_ns / pattern.launches, 'ns')}, so the GPU may be waiting for the CPU between them.",
        f"Unless they are in one already, record them in a CUDA graph ({how}) and replay it. It pays if the wall-clock "
        "time is well above the kernel time: ncu does not see the gaps, and Nsight Systems does.",
    )


def _cost(pattern: Pattern) -> str:
    return f"{quantity(pattern.total_ns, 'ns')} ({percent(pattern.share_pct)})"
