"""`ncuinsight capture` from end to end, with a stand-in for ncu, and with the real one where it needs no GPU."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

import ncuinsight
from ncuinsight.capture import running, session
from tests.cli.running import invoke
from tests.paths import FIXTURES, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")]
needs_ncu = pytest.mark.skipif(
    not shutil.which("ncu") or bool(shutil.which("nvidia-smi")), reason="it needs ncu on PATH, and no GPU"
)
PLATE = FIXTURES / "capture" / "plate.zip"
NOTHING = {"report": ""}
STEPS = """
import ncuinsight, sys, time
for number in range(int(sys.argv[1])):
    with ncuinsight.step():
        time.sleep(0.2 if number == 0 else 0.01)
open("finished", "w")
"""
DRIVER = """
#include <stdio.h>
int cuCtxSynchronize(void) { return 0; }
int cuProfilerStart(void) { return fclose(fopen("started", "w")); }
int cuProfilerStop(void) { return 0; }
"""


@pytest.fixture
def capture(tmp_path, monkeypatch):
    """Runs the command in an empty folder. The result also has the `calls` that ncu got."""
    ncu = tmp_path / "ncu"
    ncu.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{Path(__file__).with_name("stand_in_ncu.py")}" "$@"\n')
    ncu.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN", str(tmp_path / "plan"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, program=("true",), **plan):
        Path("plan").write_text(json.dumps({"plate": str(PLATE), **plan}))
        Path("calls").write_text("")
        result = invoke("capture", *arguments, "--", *program)
        result.calls = [json.loads(line) for line in Path("calls").read_text().splitlines()]
        return result

    return run


def members(path="capture.zip"):
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def test_one_command_gives_a_sized_answer_and_a_file_that_gives_it_again(capture):
    result = capture()
    report = ncuinsight.analyze("capture.zip")
    data = report.to_dict()
    assert (result.exit_code, result.stdout) == (0, report.to_text())
    assert (data["answer"]["fix"], data["warnings"]) == ("coalesce", [])
    assert data["answer"]["speedup"] > 2
    assert sum(kernel["launches"] for kernel in data["kernels"]) == 17
    assert ["--profile-from-start" in call for call in result.calls] == [True, False, False]
    assert "more than once" in result.stderr
    assert "Warning" not in result.stderr


def test_a_marked_region_is_all_that_both_runs_look_at(capture):
    assert ["--profile-from-start" in call for call in capture(marks=True, kernels=NOTHING).calls] == [True, True]


def test_a_range_and_a_skip_go_to_both_runs(capture):
    calls = capture("--nvtx", "step", "--skip", 7, kernels=NOTHING).calls
    assert [{"step/", "step", "7"} <= set(call) for call in calls] == [True, True]


def test_nothing_is_overwritten(capture):
    Path("capture.zip").write_text("mine")
    for name in ("capture.zip", "absent/capture.zip", "page.html"):
        refused = capture("-o", name)
        assert (refused.exit_code, refused.calls) == (2, [])
    assert capture("--whole", "--top", 0).exit_code == 0
    assert (Path("capture.zip").read_text(), members("capture-2.zip")) == ("mine", ["survey.ncu-rep"])


def test_a_dry_run_runs_nothing_and_quotes_the_arguments(capture):
    result = capture("--dry-run", program=("./absent", "a b", "$(x)"))
    commands = [shlex.split(line) for line in result.stdout.splitlines() if not line.startswith("#")]
    assert [(command[0], *command[-3:]) for command in commands] == [("ncu", "./absent", "a b", "$(x)")] * 2
    assert (result.calls, list(Path().glob("*.zip"))) == ([], [])


@pytest.mark.parametrize(
    ("plan", "remedy"),
    [
        ({"survey": {"error": "ERR_NVGPUCTRPERM - The user does not have permission"}}, "NVreg_RestrictProfiling"),
        ({"survey": {"error": "unrecognised option '--config-file'."}}, "2024.4"),
        ({"survey": NOTHING}, "launched no kernel"),
        ({"survey": NOTHING, "program": ("sh", "-c", "echo no such mesh; exit 3")}, "| no such mesh"),
        ({"program": ("./absent",)}, "no such program"),
    ],
)
def test_a_failure_gets_its_remedy_and_leaves_no_file(capture, plan, remedy):
    result = capture(**plan)
    assert (result.exit_code, list(Path().glob("*.zip"))) == (2, [])
    assert remedy in result.stderr


def test_without_ncu_it_says_how_to_get_it(capture, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    result = capture()
    assert result.exit_code == 2
    assert "install Nsight Compute" in result.stderr


def test_a_program_that_fails_late_is_answered_but_not_taken_for_whole(capture):
    result = capture("--whole", "--top", 0, program=("false",))
    assert [warning.code for warning in ncuinsight.load("capture.zip").warnings] == ["truncated"]
    assert "status 1" in result.stderr


def test_the_budget_stops_a_run_and_keeps_what_it_has(capture, monkeypatch):
    monkeypatch.setattr(running, "GRACE_S", 0.3)
    start = time.monotonic()
    result = capture("--whole", "--budget", 2.5, kernels={"hang": True, "report": ""})
    assert (result.exit_code, members()) == (0, ["survey.ncu-rep"])
    assert time.monotonic() - start < 30
    assert "--budget" in result.stderr


@pytest.mark.parametrize(("stage", "kept"), [("survey", "timeline.json"), ("kernels", "kernels.ncu-rep")])
def test_an_interrupt_keeps_what_there_is(capture, stage, kept, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    result = capture("--whole", **{stage: {"hang": "interrupt"}})
    assert (result.exit_code, members()) == (130, ["survey.ncu-rep", kept])
    assert "relax" in result.stdout


def test_a_program_that_goes_on_after_its_region_is_stopped_and_the_file_says_so(capture, monkeypatch):
    monkeypatch.setattr(session, "_QUIET_S", 0.2)
    capture("--top", 0, marks=True, survey={"hang": True})
    assert [warning.code for warning in ncuinsight.load("capture.zip").warnings] == ["truncated"]


def test_other_kernels_in_the_second_run_do_not_count(capture, unpacked_report):
    result = capture("--whole", kernels={"report": str(unpacked_report)})
    assert (result.exit_code, members()) == (0, ["survey.ncu-rep"])
    assert "other kernels" in result.stderr


def test_a_build_without_line_information_gets_the_flag(capture):
    with zipfile.ZipFile(PLATE) as plate:
        Path("bare").write_bytes(plate.read("kernels.ncu-rep").replace(b".debug_line", b".debug_none"))
    assert "-lineinfo" in capture("--whole", kernels={"report": "bare"}).stderr


@pytest.fixture
def driver(tmp_path, monkeypatch):
    if not shutil.which("cc"):
        pytest.skip("cc is not on PATH")
    subprocess.run(["cc", "-shared", "-xc", "-o", tmp_path / "libcuda.so.1", "-"], input=DRIVER, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def test_a_marked_step_is_timed_warm_and_the_program_ends_after_it(capture, driver):
    result = capture(program=(sys.executable, "-c", STEPS, "1000"), kernels=NOTHING)
    assert 10e6 <= ncuinsight.analyze("capture.zip").to_dict()["step"]["wall_ns"] < 100e6
    assert (len(result.calls), Path("finished").exists()) == (2, False)


def test_a_step_that_runs_once_is_profiled_and_its_cold_time_is_not_used(capture, driver):
    result = capture("--top", 0, program=(sys.executable, "-c", STEPS, "1"))
    assert ["--profile-from-start" in call for call in result.calls] == [True, True]
    assert members() == ["survey.ncu-rep"]


def test_a_dry_runs_variable_makes_a_step_start_the_profiler(capture, driver):
    name, number = re.search(r"export (\w+)=(\d+)", capture("--dry-run").stdout).groups()
    subprocess.run([sys.executable, "-c", STEPS, "1000"], env={**os.environ, name: number}, check=True)
    assert (Path("started").exists(), Path("finished").exists()) == (True, False)


def test_elsewhere_a_step_does_nothing():
    assert [ncuinsight.step()(abs)(-number) for number in range(20)] == list(range(20))


@needs_ncu
def test_the_real_ncu_takes_the_options_and_misses_the_gpu(tmp_path):
    result = invoke("capture", "-o", tmp_path / "capture.zip", "--nvtx", "step", "--skip", 3, "--", "true")
    assert result.exit_code == 2
    assert "nvidia-smi" in result.stderr


@needs_ncu
def test_the_real_ncu_takes_the_commands_of_a_dry_run(tmp_path):
    for line in invoke("capture", "--dry-run", "--", "true").stdout.splitlines()[1::2]:
        done = subprocess.run(shlex.split(line), cwd=tmp_path, capture_output=True, text=True, check=False)
        assert "failed to connect to the CUDA driver" in done.stdout + done.stderr
