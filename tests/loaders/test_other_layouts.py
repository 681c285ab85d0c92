"""Two runs in the many ways that people set them out. In each, the earlier took 600 us and the later 570."""

import json

import pytest

from ncuinsight import analyze, load
from tests.loaders.agreement import codes, values
from tests.loaders.test_runs import compared, excerpt
from tests.paths import FIXTURES

OLD, NEW = excerpt(600, "scan"), excerpt(570, "scan")
COUNTERS = (
    f"{OLD.splitlines()[0]}\n    Section: Command line profiler metrics\n"
    "    l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum    request    1000\n"
    "    l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum      sector   32000\n"
)


@pytest.fixture
def report(tmp_path):
    def analyze_texts(*texts, names=("paste",)):
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_text(text)
        return analyze([tmp_path / name for name in names]).results

    return analyze_texts


def tagged(tag, text):
    return "".join(tag + line for line in text.splitlines(keepends=True))


def in_range(name, text):
    return text.replace(
        "\n", f"\n    NVTX Push/Pop Stack for Thread 7:\n      <default domain>\n        <0,{name}>\n", 1
    )


def run_of(process, program, text):
    return f"==PROF== Connected to process {process}\n[{process}] {program}@127.0.0.1\n{text}"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("CUDA 11.8", "CUDA 12.4"),
        ("2.9.1", "2.10.0"),
        ("Pre-change", "Post-change"),
        ("Initial", "Final"),
        ("Last good commit", "First bad commit"),
        ("No unrolling", "With unrolling"),
        ("Fusion off", "Fusion on"),
        ("Not optimized", "Optimized"),
        ("Without the new layout", "With the new layout"),
        ("With the commit reverted", "With the commit"),
        ("HEAD~1", "HEAD"),
        ("Vorher", "Nachher"),
        ("変更前", "変更後"),
    ],
)
def test_labels_in_other_words(report, earlier, later):
    results = report(f"{later}:\n{NEW}{earlier}:\n{OLD}")
    assert (compared(results), codes(results)) == ([(600e3, 570e3)], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        f"```\n{NEW}```\nThat was after the change.\n\n```\n{OLD}```\nThat was before.\n",
        f"```\n{NEW}```\n^ new\n```\n{OLD}```\n^ old\n",
        f"The optimized kernel:\n```\n$ ncu ./main\n{NEW}```\nThe original kernel:\n```\n$ ncu ./main\n{OLD}```\n",
        f"# A new scan\n\nThis PR:\n```\n{NEW}```\nmain:\n```\n{OLD}```\n",
        f"Driver version 535.1\n```\n{OLD}```\nWith 32 registers:\n```\n{NEW}```\n",
        f"Before:\n```\n{OLD}```\nAfter:\n```\nDuration   us   570\nAchieved Occupancy   %   50\n```\n",
        f"Here are the new numbers:\n\nmaster:\n```\n{OLD}```\nthis branch:\n```\n{NEW}```\n",
        f"v2:\n```\n{NEW}```\nThat is worse than before.\n\nv1:\n```\n{OLD}```\n",
        f"Tiled, 5% faster than the original:\n{NEW}Original:\n{OLD}",
        f"Tiled:\n{NEW}Baseline, after locking the clocks:\n{OLD}",
        f"  PR:\n{NEW}  main:\n{OLD}",
        f"After:\n{NEW}    OPT   This kernel is slow.\nBefore the change, on the same GPU, it gave:\n{OLD}",
        NEW.replace("8.6", "8.6  <-- after") + OLD.replace("8.6", "8.6  <-- before"),
        "kernel,time_us,version\nk,570,2\nk,600,1\n",
        "| Metric | Before | After |\n| Duration | 600 us | **570 us** ⬇️ 5% |\n| Regs | 40 | 32 |\n",
        f"Running variant plain\n{run_of(1, 'a', OLD)}Running variant tiled\n{run_of(2, 'a', NEW)}",
        f"##[group]Run ncu ./a\nenv:\n{run_of(1, 'a', OLD)}##[group]Run ncu ./a --tiled\nenv:\n{run_of(2, 'a', NEW)}",
        in_range("optimized", NEW) + in_range("baseline", OLD),
        run_of(1, "scan_new", NEW) + run_of(2, "scan_old", OLD),
        f"Profiling the new build now\n{run_of(1, 'a', NEW)}Profiling the old build now\n{run_of(2, 'a', OLD)}",
        f"== after ==\n{tagged('0: ', NEW)}{tagged('1: ', NEW)}== before ==\n{tagged('0: ', OLD)}{tagged('1: ', OLD)}",
        f"<table><tr><th>After<th>Before<tr><td>\n\n```\n{NEW}```\n\n<td>\n\n```\n{OLD}```\n\n</table>\n",
        "| Kernel | Time (us) | Notes |\n| k | 570 | after |\n| k | 600 | before |\n",
        "| Change | Regs | Time (us) |\n| float4 loads | 32 | 570 |\n| baseline | 32 | 600 |\n",
        "| Kernel | Time (us) |\n| tiled (new) | 570 |\n| simple (old) | 600 |\n",
        "| Version | Kernel time (us) |\n| new | 570 |\n| old | 600 |\n",
        "| Kernel | Before (us) | After (us) |\n| k | 600 | 570 |\n| **Total time** | 600 | 570 |\n",
        "| Kernel | Time (us) |\n| k | 570 (was 600) |\n",
        "| Kernel | Time (us) |\n| k | ~~600~~ 570 |\n",
        "- Duration: 600 → 570 us\n- Registers per thread: 40 → 32\n",
        "| Metric | Value |\n|-|-|\n| Duration | 600 us -> 570 us |\n| Registers | 40 -> 32 |\n",
        "| Section | Metric | After | Before |\n| SOL | Duration (us) | 570 | 600 |\n| Launch | Regs | 32 | 40 |\n",
        "Metric Name   Metric Unit   After   Before\nDuration   us   570   600\nRegisters Per Thread   32   40\n",
        "Metric,After,Before\n,-,-\nDuration (us),570,600\nRegisters,32,40\n",
        ",Metric,After,Before\n,Duration (us),570,600\n,Registers,32,40\n",
        "     regs  time_us\nnew    32      570\nold    40      600\n",
        "<table><tr><th rowspan=2>Kernel<th colspan=2>Time (us)<tr><th>after<th>before<tr><td>k<td>570<td>600</table>",
        "<table><tr><th>Kernel<th>Build<th>Time (us)<tr><td rowspan=2>k<td>new<td>570<sup>1</sup><tr><td>old<td>600",
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_layouts(report, text):
    assert compared(report(text)) == [(600e3, 570e3)]


def test_captions_in_two_files(report):
    assert compared(report(f"After:\n{NEW}", f"Before:\n{OLD}", names="ab")) == [(600e3, 570e3)]


@pytest.mark.parametrize(
    "text",
    [
        f"## N=1M\nAfter:\n{NEW}Before:\n{OLD}## N=4M\nAfter:\n{excerpt(2200, 'scan')}Before:\n{excerpt(2300, 'scan')}",
        "| Kernel | Metric | Unit | Before | After |\n| a | Duration | us | 600 | 570 |\n| | Regs | | 40 | 32 |\n"
        "| b | Duration | us | 2300 | 2200 |\n",
    ],
)
def test_each_case_has_its_own_pair(report, text):
    assert sorted(compared(report(text))) == [(600e3, 570e3), (2300e3, 2200e3)]


@pytest.mark.parametrize("layout", ["plain\n{}tiled\n{}", "The second is the older.\n```\n{}```\n```\n{}```\n"])
def test_an_order_that_labels_do_not_give_is_said_to_be_assumed(report, layout):
    results = report(layout.format(OLD, NEW))
    assert (compared(results), codes(results)) == ([(600e3, 570e3)], ["assumed-order"])


@pytest.mark.parametrize(
    "text",
    [
        f"On my RTX 3090:\n{excerpt(600)}On the H100 in our cluster:\n{excerpt(570)}",
        f"Small input:\n{OLD}Large input:\n{excerpt(2400, 'scan')}",
        f"N=1024\n{run_of(1, 'a', OLD)}N=1100\n{run_of(2, 'a', excerpt(650, 'scan'))}",
        f"Forward:\n{excerpt(600)}Backward:\n{excerpt(1400)}",
        f"Main kernel:\n{OLD}Reduction step:\n{excerpt(400, 'reduce', grid=2)}",
        "kernel,time_us,chunk\nk,600,16\nk,570,32\n",
        "| Op | Regs | Time (us) |\n| softmax | 32 | 570 |\n| layernorm | 64 | 600 |\n",
        "| seq_len | Regs | Time (us) |\n| 128 | 32 | 570 |\n| 4096 | 64 | 6000 |\n",
    ],
    ids=lambda text: text[:12],
)
def test_other_jobs_are_not_compared(report, text):
    results = report(text)
    assert ([kernel.launches for kernel in results.kernels], compared(results)) == ([1, 1], [])


@pytest.mark.parametrize(
    "text",
    [
        f"Default sections:\n```\n{OLD}```\nAnd the counters:\n```\n{COUNTERS}```\n",
        f"$ ncu ./a\n{OLD}$ ncu --metrics ... ./a\n{COUNTERS}",
        f"```\n{OLD}```\n```\n{COUNTERS}```\n",
    ],
    ids=["captions", "commands", "fences"],
)
def test_counters_under_their_own_caption_join_their_launch(read, text):
    (launch,) = read(text).launches
    assert (launch["duration_ns"], launch["global_load_sectors"]) == (600e3, 32000)


@pytest.mark.parametrize("above", ["", "Run {}\n", "+ ncu ./a\n", "Started at 12:00:0{}\n"])
def test_a_jobs_repeats_stay_repeats(report, above):
    runs = [above.format(n) + run_of(n, "a", text) for n, text in ((1, OLD), (2, NEW))]
    assert [kernel.launches for kernel in report("Job started\n" + "".join(runs)).kernels] == [2]


def test_one_capture_under_two_captions_counts_once(read):
    details, raw = ((FIXTURES / f"triad_w32.{form}").read_text() for form in ("details.txt", "raw.csv"))
    assert len(read(f"Details:\n```\n{details}```\nRaw:\n```\n{raw}```\n").launches) == 1


def test_an_export_of_one_launch_beside_the_whole_counts_once():
    profile = load([FIXTURES / "l1_reuse_sweep.raw.csv", FIXTURES / "l1_reuse_w64.details.txt"])
    assert (len(profile.launches), codes(profile)) == (6, ["same-capture"])


TOGETHER = "".join(f"==PROF== {event} process {n}\n" for event in ("Connected to", "Disconnected from") for n in (7, 8))


@pytest.mark.parametrize(
    ("texts", "names", "slowest"),
    [
        ([tagged("job-master-0 | ", NEW) + tagged("job-worker-0 | ", OLD)], ["log"], "host 2"),
        ([tagged("[pod/v2x8k] ", OLD) + tagged("[pod/q7v4z] ", NEW)], ["log"], "host 2"),
        ([tagged("0: ", f"On alder:\n{NEW}") + "Using default tag\n" + tagged("1: ", OLD)], ["log"], "rank 1"),
        ([f"Rank 0:\n{NEW}Rank 1:\n{OLD}"], ["log"], "rank 1"),
        ([f"{TOGETHER}[7] app@127.0.0.1\n{NEW}[8] app@127.0.0.1\n{OLD}"], ["log"], "process 8"),
        ([NEW, OLD], ["gpu0.txt", "gpu1.txt"], "GPU 1"),
        ([NEW, OLD.replace("Device 0", "Device 1")], ["report_0.txt", "report_1.txt"], "rank 1"),
    ],
    ids=["roles", "pods", "chatter", "captions", "processes", "files", "numbered files"],
)
def test_ranks_are_no_versions(report, texts, names, slowest):
    results = report(*texts, names=names)
    assert (compared(results), results.ranks[0].slowest.rank) == ([], slowest)


def test_ranks_that_are_alike_are_not_named_after_one(report):
    results = report(tagged("0: ", OLD) + tagged("1: ", OLD) + tagged("2: ", excerpt(2000, "scan")))
    assert [kernel.configuration for kernel in results.kernels] == ["rank 2", "2 ranks"]


def test_a_rank_that_died_before_ncu_started_is_named(read):
    profile = read(f"{tagged('0: ', OLD)}1: Segmentation fault\n")
    assert (codes(profile), "rank 1" in profile.warnings[0].message) == (["missing-rank"], True)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["basic.csv", "details.txt"])
@pytest.mark.parametrize(
    "stored",
    [
        lambda lines: "".join(json.dumps({"log": line, "stream": "stdout"}) + "\n" for line in lines),
        lambda lines: json.dumps({"cells": [{"outputs": [{"text": lines}]}]}, indent=1),
        lambda lines: "".join(line.replace("\n", "\r\r\n") for line in lines),
        lambda lines: "".join(f"\t{line}" for line in lines),
    ],
    ids=["docker", "notebook", "two terminals", "tabs"],
)
def test_stored_logs(read, stored, form):
    path = FIXTURES / f"l1_reuse_sweep.{form}"
    assert values(read(stored(path.read_text().splitlines(keepends=True)))) == values(load(path))
