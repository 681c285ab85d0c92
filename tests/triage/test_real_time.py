"""Traces, summaries and the step time, and the advice for the whole program that they size."""

import json
import lzma
import re
import tarfile
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from benchmarks.applications import score
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.spelling import kernel_name
from ncuinsight.model.profile import Capture, Notice, Profile
from tests.cli.running import invoke
from tests.paths import FIXTURES

SUMMARY = FIXTURES / "capture" / "nsys_summary.csv"
PLATE = FIXTURES / "capture" / "plate.zip"
TINY, CHAIN = (FIXTURES / "workloads" / f"{name}.csv.xz" for name in ("tiny", "chain"))
STATS = """
 ** CUDA API Summary (cuda_api_sum):

 Time (%)  Total Time (ns)  Num Calls  Avg (ns)  Med (ns)  Min (ns)  Max (ns)  StdDev (ns)        Name
 --------  ---------------  ---------  --------  --------  --------  --------  -----------  ----------------
    100.0       90,000,000     12,000   7,500.0   7,400.0     6,000    90,000        800.0  cudaLaunchKernel

 ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):

 Time (%)  Total Time (ns)  Instances  Avg (ns)   Med (ns)   Min (ns)  Max (ns)  Name
 --------  ---------------  ---------  ---------  ---------  --------  --------  -----------------------------
     60.0      600,000,000      2,000  300,000.0  300,000.0   299,000   301,000  relax(const float *, float *)
     10.0      100,000,000      4,000   25,000.0   25,000.0     1,000    50,000  fade(const float4 *, float4 *)
     30.0      300,000,000      2,000  150,000.0  150,000.0   149,000   151,000  gather(int *)

 ** CUDA GPU MemOps Summary (by Time) (cuda_gpu_mem_time_sum):

 Time (%)  Total Time (ns)  Count  Avg (ns)  Med (ns)  Min (ns)  Max (ns)  StdDev (ns)      Operation
 --------  ---------------  -----  --------  --------  --------  --------  -----------  ------------------
    100.0          800,000      2  400,000.0  400,000.0  390,000   410,000      1,000.0  [CUDA memcpy HtoD]
"""


@cache
def loaded(path):
    return ncuinsight.load(path)


def shares(data):
    kernels = (kernel for family in data["families"] for kernel in family["kernels"])
    return {kernel["short_name"]: round(kernel["share_pct"]) for kernel in kernels}


def codes(data):
    return [warning["code"] for warning in data["warnings"]]


def write_trace(path, launches, times_us, gap_us=0, steps=1):
    events, now = [], 0
    for step in range(steps):
        events.append({"ph": "X", "cat": "user_annotation", "name": f"ProfilerStep#{step}", "ts": now, "dur": 1})
        for launch, time in zip(launches, times_us, strict=True):
            shape = {"grid": launch.grid, "block": launch.block}
            events.append({"ph": "X", "cat": "kernel", "name": launch.kernel, "ts": now, "dur": time, "args": shape})
            now += time + gap_us
    path.write_text(json.dumps({"host_name": "secret-host", "traceEvents": events}))
    return path


def test_a_summary_alone_gives_the_largest_kernel_and_its_command():
    data = ncuinsight.analyze(SUMMARY).to_dict()
    assert shares(data) == {"pair_forces": 71, "bin_particles": 21, "bump_counter": 8}
    assert "::regex:^(pair_forces|bin_particles)$:^[1-3]$" in data["answer"]["command"]


@pytest.mark.slow
def test_a_summary_beside_a_profile_gives_the_shares_and_the_profile_the_fix(tmp_path):
    (stats := tmp_path / "stats.txt").write_text(STATS)
    data = ncuinsight.analyze([PLATE, stats], samples=False).to_dict()
    assert shares(data) == {"relax": 60, "gather": 30, "fade": 10, "fill": 0, "tick": 0}
    assert (data["answer"]["fix"], data["step"]["times_from"], codes(data)) == ("coalesce", "nsys", ["not-in-trace"])


def test_a_trace_beside_a_part_of_the_profile_counts_each_launch_once(tmp_path):
    launches, times = loaded(CHAIN).launches, [60, 90, 60, 60, 90, 90, 350, 10]
    trace = write_trace(tmp_path / "trace.json", launches, times, steps=3)
    profile = replace(ncuinsight.load([CHAIN, trace]), launches=launches[6:7])
    report = ncuinsight.analyze(profile, step_time_ms=0.9)
    data = report.to_dict()
    assert sum(kernel["total_ns"] for kernel in data["kernels"]) == 3000 * sum(times)
    assert (data["focus"], data["step"]["idle_pct"], codes(data)) == ("application", pytest.approx(10), [])
    assert (data["advice"][0]["fix"], data["advice"][0]["launches"]) == ("fuse", 18)
    assert "secret-host" not in report.to_html() + report.to_json()


def test_a_trace_of_another_program_is_not_used(tmp_path):
    trace = write_trace(tmp_path / "trace.json", [replace(loaded(CHAIN).launches[0], kernel="other")], [5])
    data = ncuinsight.analyze([CHAIN, trace]).to_dict()
    assert (shares(data), codes(data)) == (shares(ncuinsight.analyze(CHAIN).to_dict()), ["unused-trace"])


def test_the_gaps_of_a_trace_are_an_upper_bound(tmp_path):
    launches = loaded(TINY).launches
    data = ncuinsight.analyze(write_trace(tmp_path / "trace.json", launches, [2] * len(launches), 18)).to_dict()
    (graph,) = data["advice"]
    assert (round(data["step"]["idle_pct"]), graph["confidence"]) == (90, "possible")
    assert data["answer"]["command"][:3] == ["ncu", "--set", "full"]
    assert graph["low"] < graph["speedup"] < 0.7 * graph["high"]


@pytest.mark.parametrize("text", ['{"traceEvents": [{"cat": "kernel", "na', '{"traceEvents": [{"cat": "cpu_op"}]}'])
def test_a_trace_that_is_cut_or_has_no_kernels_is_refused(tmp_path, text):
    (path := tmp_path / "trace.json").write_text(text)
    with pytest.raises(ncuinsight.InputError, match=r"trace\.json: this trace"):
        ncuinsight.load(path)


def test_no_kernel_of_a_trace_is_skipped_silently(tmp_path):
    shape = {"grid": [9, 1, 1], "block": [32, 1, 1], "device": 0}
    event = {"cat": "kernel", "name": "relax", "ts": 0, "dur": 5, "args": shape}
    (path := tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [event, event | {"cat": "kernel. "}]}))
    assert len(ncuinsight.load(path).launches) == 2
    for lost in ("name", "ts", "dur"):
        path.write_text(json.dumps({"traceEvents": [event, {key: event[key] for key in event if key != lost}]}))
        with pytest.raises(ncuinsight.InputError, match="no name, start or duration"):
            ncuinsight.load(path)


@pytest.mark.slow
def test_a_decode_step_is_idle_and_a_graph_is_sized_around_the_measured_gain():
    """Its kernels really take 291 us, and a graph made it 8.4 times as fast."""
    decode = FIXTURES / "workloads" / "decode_step.csv.xz"
    data = json.loads(invoke("report", decode, "--step-time", "3.68", "--format", "json").stdout)
    assert (round(data["step"]["idle_pct"]), codes(data)) == (92, ["inflated-times"])
    assert data["answer"]["fix"] == "cuda-graph"
    assert data["answer"]["low"] < 8.4 < data["answer"]["high"] < 13


@pytest.mark.parametrize(("step_time_ms", "advice"), [(None, [None]), (0.25, []), (0.01, [None])])
def test_a_graph_is_not_sized_without_a_time_that_fits_nor_advised_without_gaps(step_time_ms, advice):
    data = ncuinsight.analyze(loaded(TINY), step_time_ms=step_time_ms).to_dict()
    assert [entry["speedup"] for entry in data["advice"]] == advice
    assert ("unused-step-time" in codes(data)) == (step_time_ms == 0.01)


def test_one_tiny_kernel_launched_often_needs_a_graph_if_the_clock_says_so():
    profile = Profile(loaded(SUMMARY).launches[2:])
    answers = [ncuinsight.analyze(profile, step_time_ms=time).results.answer.fix for time in (None, 200)]
    assert answers == [None, "cuda-graph"]


def test_a_graph_is_not_promised_the_time_that_launching_cannot_explain():
    data = ncuinsight.analyze(loaded(CHAIN), step_time_ms=500).to_dict()
    assert data["step"]["idle_pct"] > 99
    assert all(entry["speedup"] < 1.01 for entry in data["advice"])


def test_a_capture_that_is_cut_short_shows_no_idle_time():
    profile = replace(loaded(CHAIN), warnings=(Notice("truncated", "cut"),))
    assert ncuinsight.analyze(profile, step_time_ms=2).to_dict()["step"]["idle_pct"] is None


def test_neighbours_through_a_filter_are_no_chain_and_show_no_idle_time():
    capture = Capture(command_line="ncu -k regex:elementwise -o profile python train.py")
    profile = Profile(tuple(replace(launch, capture=capture) for launch in loaded(CHAIN).launches[:6]))
    data = ncuinsight.analyze(profile, step_time_ms=2).to_dict()
    assert (data["advice"], data["step"]["idle_pct"], codes(data)) == ([], None, ["unused-step-time"])


@pytest.mark.parametrize(
    ("command", "sure"), [(None, False), ("ncu --nvtx --nvtx-include norm/ app", False), ("ncu --nvtx app", True)]
)
def test_a_chain_that_a_filter_could_have_made_promises_nothing_though_the_gemms_are_there(command, sure):
    *chain, last = (replace(launch, capture=Capture(command_line=command)) for launch in loaded(CHAIN).launches[:7])
    answer = ncuinsight.analyze(Profile((*chain, replace(last, kernel="ampere_sgemm_32x32_nn"))), top=0).results.answer
    assert (answer.fix, answer.confidence) == ("fuse", "likely" if sure else "possible")
    assert (answer.estimate.low > 1, "filter" not in answer.next_step) == (sure, sure)


@pytest.mark.parametrize(("step", "advice"), [(1, ["fuse"]), (2, [])])
def test_launches_with_a_gap_between_their_ids_are_no_chain(tmp_path, step, advice):
    """`ncu --import -k` leaves such gaps."""
    header, *rows = lzma.decompress(CHAIN.read_bytes()).decode().splitlines(keepends=True)
    kept = [row for row in rows if row.startswith(('""', *(f'"{number}"' for number in range(0, 6, step))))]
    (export := tmp_path / "export.csv").write_text("".join([header, *kept]))
    assert [entry["fix"] for entry in ncuinsight.analyze(export, top=0).to_dict()["advice"]] == advice


@pytest.mark.parametrize(("repeats", "first"), [(1, "fuse"), (40, "coalesce")])
def test_the_program_and_the_kernels_are_ranked_together(repeats, first):
    (relax, *_) = (launch for launch in loaded(PLATE).launches if launch.kernel.startswith("relax"))
    launches = [*loaded(CHAIN).launches * 2, *[relax] * repeats]
    profile = Profile(tuple(replace(launch, source="run", index=at) for at, launch in enumerate(launches)))
    assert ncuinsight.analyze(profile, top=0).results.answer.fix == first


@pytest.mark.slow
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.floats(0.001, 1000))
def test_any_step_time_gives_ordered_ranges_and_savings_within_the_step(step_time_ms):
    data = ncuinsight.analyze(loaded(CHAIN), step_time_ms=step_time_ms, top=0).to_dict()
    for entry in data["advice"]:
        assert 0 < entry["low"] <= entry["speedup"] <= entry["high"]
        assert 0 < entry["saving_ns"] < (data["step"]["wall_ns"] or 1.01e6)


@pytest.mark.slow
def test_the_estimates_hold_on_the_programs_that_they_were_fitted_to():
    cases = list(score.cases_of("tuning"))
    figures = score.score(cases, score.typical_speedups(cases))
    assert figures["all_error"] < 0.1 < figures["all_baseline"]
    assert figures["in_range"] > 0.85
    assert figures["gain_found"] > max(0.9, figures["one_remedy"])


def test_pytorchs_softmax_is_known_as_a_tracer_spells_it():
    types = "<float, float, float, 9, false, false>(float*, float const*, int, int, int, bool const*, int, bool)"
    assert library_of(kernel_name(f"void (anonymous namespace)::softmax_warp_forward{types}")) == "PyTorch"


@pytest.mark.slow
def test_a_step_that_waits_for_one_library_call_names_it_and_is_not_sure_of_a_graph(tmp_path):
    """The GPU stands for 49 of the step's 50 ms before cuDNN's attention, whose shape changes with each step."""
    with tarfile.open(score.HERE / "captures.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    results = ncuinsight.analyze(tmp_path / "captures" / "decode", top=0).results
    assert not results.warnings  # though the traced step's cache is longer than the profiled one's
    wait_ns, kernel = results.triage.step.longest_wait
    assert (round(wait_ns / 1e6), "sdpa" in kernel, results.triage.step.is_host_bound) == (49, True, True)
    assert (results.answer.fix, results.answer.confidence) == ("cuda-graph", "possible")
    assert results.answer.estimate.high < 1.5
    assert "launching alone" in results.answer.next_step


@pytest.mark.slow
@pytest.mark.parametrize(("captured", "fix", "unseen"), [("relax", "coalesce", False), ("fade", None, True)])
def test_the_answer_names_a_kernel_that_was_only_timed_and_could_save_more(captured, fix, unseen):
    def only_timed(launch):
        return replace(launch, metrics={"duration_ns": launch["duration_ns"]}, advice=(), table=None)

    launches = (one if re.match(captured, one.kernel) else only_timed(one) for one in loaded(PLATE).launches)
    answer = ncuinsight.analyze(Profile(tuple(launches)), top=0).results.answer
    assert (answer.fix, "--top 1" in answer.next_step) == (fix, unseen)


def test_conversions_alone_are_no_program_to_size():
    (launch, *_) = loaded(SUMMARY).launches
    conversions = [replace(launch, kernel=f"cudnn::ops::{name}Kernel()") for name in ("nchwToNhwc", "nhwcToNchw")]
    (advice,) = ncuinsight.analyze(Profile(tuple(conversions))).to_dict()["advice"]
    assert (advice["fix"], advice["speedup"]) == ("channels-last", None)
