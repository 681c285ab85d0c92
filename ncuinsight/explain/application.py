"""The words for a whole application: where its time goes, and what to do first."""

from collections.abc import Iterator

from msgspec.structs import replace

from ncuinsight.explain.advice.library import IF_ATTENTION, may_be_attentions_softmax
from ncuinsight.explain.causes import CAPTURE_MORE
from ncuinsight.model.findings import Evidence
from ncuinsight.model.names.families import OTHER
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.operations import operation_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import kernel_name
from ncuinsight.model.quantities import capitalised, counted, estimate_text, listing, percent, quantity, roughly
from ncuinsight.model.results import Answer
from ncuinsight.model.triage import CPP_LAUNCH_NS, Advice, Conclusion, Family, KernelTotal, Pattern, StepTime, Triage
from ncuinsight.sanitise import clip

_NAMED_FAMILIES = 3
_NAMED_FAMILY_PCT = 10
_NAMED_LINKS = 4
_NAMED_IDLE_PCT = _NAMED_UNSEEN_PCT = 10
_LEAST_NAMED_SPEEDUP = 1.1  # a smaller one is clearer as a share
_CAPTURE_LARGEST = "To see what would speed up the largest kernels, use ncuinsight capture, or capture them in full."
_REMEDIES = {
    "channels-last": "the channels_last layout",
    "fuse": "fusion",
    "fused-optimiser": "a fused optimiser",
    "cuda-graph": "a CUDA graph",
}


def describe_application(triage: Triage, conclusion: Conclusion) -> Answer:
    if conclusion.total_ns is None:
        headline = "This input has no kernel times, so it cannot tell which of these kernels matter."
        return Answer(headline, conclusion.confidence, CAPTURE_MORE, tuple(_proof(conclusion)), asks_for_capture=True)
    sentences = _idle(triage.step), _where_time_goes(triage), _what_can_be_gained(conclusion, triage)
    proof, first = (*_proof_of_step(triage.step, conclusion.first), *_proof(conclusion)), conclusion.first
    steps = _next_step(conclusion, triage), _capture_unseen(conclusion, triage)
    if conclusion.unseen and isinstance(first, KernelTotal) and not first.most_promising.answer.fix:
        return Answer(" ".join(filter(None, sentences)), "possible", steps[1], proof, asks_for_capture=True)
    answer = Answer(" ".join(filter(None, sentences)), conclusion.confidence, " ".join(filter(None, steps)), proof)
    if isinstance(first, Advice):
        fix, estimate, command = first.pattern.remedy, first.pattern.estimate, conclusion.command
        return replace(answer, asks_for_capture=bool(command), command=command, fix=fix, estimate=estimate)
    own = first.most_promising.answer
    command = own.command if own.fix or first is not triage.kernels[0] else conclusion.command or own.command
    return replace(answer, asks_for_capture=bool(command), command=command, fix=own.fix, estimate=own.estimate)


def _idle(step: StepTime | None) -> str:
    if not step or not step.wall_ns or (step.idle_pct or 0) < _NAMED_IDLE_PCT:
        return ""
    idle, wall = percent(step.idle_pct or 0), quantity(step.wall_ns / step.count, "ns")
    if step.wall_is_traced:
        return f"In the trace, which slows the CPU, the GPU is idle for {idle} of the time."
    opening = f"The GPU is idle for {idle} of the {wall} step"
    if not step.is_host_bound:
        return f"{opening}."
    where = ""
    if step.longest_wait and step.longest_wait[0] > step.wall_ns / step.count / 4:
        wait_ns, kernel = step.longest_wait
        wait = quantity(wait_ns, "ns") if wait_ns < step.wall_ns / step.count else "wait"  # a traced step is slower
        where = f", above all in the {wait} before {clip(function_name(kernel_name(kernel)), 60)}"
    return f"{opening}, far more than launching explains: see what the CPU does{where}."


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


def _what_can_be_gained(conclusion: Conclusion, triage: Triage) -> str:
    first = conclusion.first
    if isinstance(first, Advice):
        return first.summary
    if conclusion.saving_pct is None:
        return "This input cannot tell what would make these kernels faster."
    if conclusion.worthwhile:
        if len(triage.kernels) == 1:
            where = ""
        else:
            where = f", the largest part in {first.short_name}"
        unseen = ""
        if conclusion.only_timed_pct >= _NAMED_UNSEEN_PCT:
            unseen = f" That leaves out the {percent(conclusion.only_timed_pct)} in kernels that were only timed."
        return f"Fixes could save about {percent(conclusion.saving_pct)} of the kernel time{where}.{unseen}"
    if conclusion.saving_pct:
        return f"The fixes that this input can size would save only {percent(max(conclusion.saving_pct, 0.1))}."
    if conclusion.occupancy_helps is None:
        return "This input cannot tell for all of these kernels whether more occupancy would help."
    if conclusion.occupancy_helps:
        return "Nothing here would gain enough from more occupancy to pay for it."
    return "Nothing that you can change here would gain from more occupancy."


def _next_step(conclusion: Conclusion, triage: Triage) -> str:
    first = conclusion.first
    if isinstance(first, Advice):
        return " ".join(filter(None, (first.gain, first.advice, _CAPTURE_LARGEST if conclusion.command else "")))
    if conclusion.command and first is triage.kernels[0] and not first.most_promising.answer.fix:
        return _CAPTURE_LARGEST
    shape = first.most_promising
    where = f" ({shape.configuration})" if shape.configuration else ""
    if not conclusion.worthwhile and first is not triage.kernels[0]:
        where += ", the largest kernel of your own"
    if conclusion.first_speedup and triage.step:
        gain = conclusion.first_speedup
        size = f"{roughly(gain)} on" if gain >= _LEAST_NAMED_SPEEDUP else f"{percent(100 - 100 / gain)} off"
        where += f", for about {size} {_the_whole(triage.step)}"
    return f"Start with {first.short_name}{where}. {shape.answer.next_step}"


def _capture_unseen(conclusion: Conclusion, triage: Triage) -> str:
    if not (unseen := conclusion.unseen):
        return ""
    names = [kernel.short_name for kernel in unseen[:_NAMED_LINKS]] + ["others"] * (len(unseen) > _NAMED_LINKS)
    share = percent(sum(kernel.share_pct or 0 for kernel in unseen))
    top = next(place for place, kernel in enumerate(triage.kernels, 1) if kernel is unseen[-1])
    return (
        f"A larger gain may be in {listing(names)}, with {share} of the kernel time, which this input only times; "
        f"capture the {top} largest kernels in full, as ncuinsight capture --top {top} does."
    )


def _the_whole(step: StepTime) -> str:
    return "the whole step" if step.wall_ns else "the total kernel time"


def _proof_of_step(step: StepTime | None, first: Advice | KernelTotal) -> Iterator[Evidence]:
    if step and step.wall_ns:
        yield Evidence("Time of the trace" if step.wall_is_traced else "Wall-clock time", step.wall_ns, "ns")
        yield Evidence("GPU idle", step.idle_pct or 0, "%")
    elif step and isinstance(first, Advice) and first.pattern.remedy == "cuda-graph" and first.pattern.estimate:
        yield Evidence("CPU time to launch, assumed", CPP_LAUNCH_NS * step.launches, "ns")


def _proof(conclusion: Conclusion) -> Iterator[Evidence]:
    if conclusion.total_ns is not None:
        yield Evidence("Kernel time", conclusion.total_ns, "ns")
    yield Evidence("Launches", conclusion.launches)
    if isinstance(conclusion.first, Advice) and conclusion.first.pattern.saving_ns:
        yield Evidence("Time that the next step could save", conclusion.first.pattern.saving_ns, "ns")
    if conclusion.saving_pct:
        yield Evidence("Kernel time that fixing your kernels could save", conclusion.saving_pct, "%")


def describe_pattern(pattern: Pattern, step: StepTime) -> Advice:
    match pattern.remedy:
        case "channels-last":
            title, summary, advice = _channels_last(pattern)
        case "fuse":
            title, summary, advice = _fuse(pattern)
        case "fused-optimiser":
            title, summary, advice = _fused_optimiser(pattern)
        case "cuda-graph":
            title, summary, advice = _cuda_graph(pattern, step)
    gain = ""
    if estimate := pattern.estimate:
        size = estimate_text(estimate.speedup, estimate.low, estimate.high)
        verb = "may" if pattern.confidence == "possible" or step.wall_is_traced else "should"
        saving = f"{verb} save {quantity((pattern.saving_ns or 0) / step.count, 'ns')}"
        whole = _the_whole(step)
        if pattern.remedy == "cuda-graph" and not step.wall_ns:
            whole = f"these launches, if each costs the CPU {quantity(CPP_LAUNCH_NS, 'ns')} and it does nothing else"
        gain = f"{capitalised(_REMEDIES[pattern.remedy])} {saving}, {size} on {whole}."
    if pattern.remedy == "cuda-graph" and step.wall_ns and step.unexplained_ns(step.wall_ns):
        gain += " That counts launching alone; if the CPU's other time goes to planning kernels, a graph saves it too."
    if pattern.remedy == "cuda-graph" and (step.wall_is_traced or not step.wall_ns):
        advice += " To see what that is worth, time the step with no profiler, and use ncuinsight report --step-time."
    return Advice(pattern, title, summary, gain, advice)


def _channels_last(pattern: Pattern) -> tuple[str, str, str]:
    return (
        "Use channels_last",
        f"cuDNN converts tensors between NCHW and NHWC {counted(pattern.launches, 'time')}, {_cost(pattern)}.",
        "Keep tensors in NHWC, which the tensor-core convolutions need. In PyTorch, call "
        ".to(memory_format=torch.channels_last) on the model and on its input.",
    )


def _fused_optimiser(pattern: Pattern) -> tuple[str, str, str]:
    return (
        "Use a fused optimiser",
        f"The optimiser passes over the parameters in {counted(pattern.launches, 'launch', 'launches')}, "
        f"{_cost(pattern)}.",
        "Create it with fused=True, which Adam, AdamW and SGD take, so that one kernel makes the whole update.",
    )


def _fuse(pattern: Pattern) -> tuple[str, str, str]:
    names = [operation_of(kernel.launch.kernel) or kernel.short_name for kernel in pattern.kernels[:_NAMED_LINKS]]
    if len(pattern.kernels) > _NAMED_LINKS:
        names.append(f"{len(pattern.kernels) - _NAMED_LINKS} more")
    launches = [kernel.launch for kernel in pattern.kernels]
    if any(library_of(launch.kernel) == "PyTorch" for launch in launches):
        how = "Use torch.compile, so that intermediate results stay in registers."
    elif any(language_of(launch) == "cupy" for launch in launches):
        how = "Use cupy.fuse or one ElementwiseKernel, so that intermediate results stay in registers."
    else:
        how = "Where one reads what the one before it wrote, merge them, so that the data crosses DRAM once."
    if any(map(may_be_attentions_softmax, pattern.savings_by_kernel)):
        how = f"{how} {IF_ATTENTION}"
    if pattern.may_be_filtered:
        how = f"First check that they are neighbours in the program, and not only through a filter of ncu's. {how}"
    if pattern.chains == 1:
        chains = "one after another"
    else:
        chains = f"in {counted(pattern.chains, 'chain')}"
    return (
        "Fuse memory-bound kernels",
        f"{pattern.launches:,} memory-bound launches run {chains}, {_cost(pattern)}.",
        f"{how} {'The chain' if pattern.chains == 1 else 'The costliest chain'} is {' → '.join(names)}.",
    )


def _cuda_graph(pattern: Pattern, step: StepTime) -> tuple[str, str, str]:
    if step.from_python:
        how = 'in PyTorch, torch.cuda.graph, or torch.compile with mode="reduce-overhead"'
    else:
        how = "stream capture"
    launches = counted(pattern.launches, "launch", "launches")
    each = quantity(pattern.total_ns / pattern.launches, "ns")
    if step.wall_ns and (step.idle_pct or 0) < _NAMED_IDLE_PCT:
        summary = f"{launches} average only {each}, and ncu's times can hide the gaps between them."
    elif step.wall_ns:
        summary = f"The GPU waits for the CPU between {launches}, whose kernels average {each}."
    else:
        summary = f"{launches} average only {each}, so the GPU may be waiting for the CPU between them."
    advice = f"Unless the launches are in one already, record them in a CUDA graph ({how}) and replay it."
    return "Launch a CUDA graph", summary, f"{advice} Their shapes and addresses must stay the same."


def _cost(pattern: Pattern) -> str:
    return f"taking {percent(pattern.share_pct)} of the kernel time"
