"""The ncu call that a report prints."""

import shutil
import subprocess

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.capture_command import checks_of
from ncuinsight.perf.run import Run
from ncuinsight.rules.engine import diagnose_run
from tests.paths import ROOT

SETTLED = ROOT / "benchmarks" / "diagnosis" / "settled.tar.xz"


def command_for(launch):
    return checks_of(diagnose_run(Run(launch)), [launch]).command


def test_a_full_capture_needs_no_command(judged):
    assert judged("triad:w32").checks.command == ()


def test_the_command_asks_only_for_what_is_open(compared):
    spill, triad = (
        " ".join(compared(*pair, "basic").checks.command)
        for pair in (("spill:bounds2", "spill:bounds4"), ("triad:w32", "triad:w64"))
    )
    assert "mem_local_op_ld" in spill
    assert "mem_local_op_ld" not in triad


@pytest.mark.parametrize(("kernel", "rule"), [("march", "register-spill"), ("three_passes", "cache-pressure")])
def test_what_the_command_captured_on_a_real_gpu_settles_the_question(kernel, rule):
    (found,) = ncuinsight.analyze(SETTLED, kernel=kernel).results.comparisons
    assert (found.causes[0].rule, found.causes[0].confidence) == (rule, "confirmed")


def test_a_name_that_is_no_identifier_stays_out_of_the_command(launch):
    assert "-k" not in command_for(replace(launch("chase:w8", "basic"), kernel="regex:.*; rm x"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ncu"), reason="ncu is not on PATH")
@pytest.mark.parametrize(
    ("chip", "version"),
    [
        ("tu104", (7, 5)),
        ("ga100", (8, 0)),
        ("ga10b", (8, 7)),
        ("ad102", (8, 9)),
        ("gb100", (10, 0)),
        ("gb202", (12, 0)),
    ],
)
def test_every_metric_exists_on_the_profiles_architecture(launch, chip, version):
    bare = replace(launch("chase:w8"), metrics={"duration_ns": 1e6}, compute_capability=version)
    command = command_for(bare)
    asked = {name.split(".")[0] for name in command[command.index("--metrics") + 1].split(",")}
    listing = subprocess.run(["ncu", "--query-metrics", "--chips", chip], capture_output=True, text=True, check=True)
    assert len(asked) > 10
    assert asked <= {line.split()[0] for line in listing.stdout.splitlines() if line.strip()}
