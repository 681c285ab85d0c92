"""The default capture of a program, beside the full capture of one kernel that its report asks for."""

import lzma

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.profile import Profile
from tests.paths import FIXTURES

PROGRAM, AGAIN = (FIXTURES / "capture" / f"{name}.csv.xz" for name in ("program.details", "recapture.raw"))


def totals(given):
    results = ncuinsight.analyze(given, top=0).results
    return {kernel.short_name: (kernel.launches, kernel.total_ns) for kernel in results.triage.kernels}


@pytest.mark.parametrize("names", [("app", "profile-full"), ("default", "full"), ("z/app", "a/spread")])
def test_a_recapture_gives_its_counters_and_no_time(tmp_path, names):
    paths = [tmp_path / f"{name}.csv" for name in names]
    for path, stored in zip(paths, (PROGRAM, AGAIN), strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(lzma.decompress(stored.read_bytes()))
    assert totals(paths) == totals(paths[::-1]) == totals(PROGRAM)
    results = ncuinsight.analyze(paths).results
    assert (results.focus, [notice.code for notice in results.warnings]) == ("application", ["partial-run"])
    assert [entry.short_name for entry in results.kernels if entry.launch.has("dram_read_bytes")] == ["spread"]


def beside_the_program(metrics=(), **fields):
    again = [replace(one, metrics=one.metrics | dict(metrics), **fields) for one in ncuinsight.load(AGAIN).launches]
    program = [replace(launch, device="NVIDIA H200") for launch in ncuinsight.load(PROGRAM).launches]
    return program, again


@pytest.mark.parametrize(
    "change",
    [
        {"rank": "rank 1"},
        {"device": "NVIDIA H100"},
        {"source": "after.csv"},
        {"metrics": {"dynamic_shared_bytes": 49152}},
        {"metrics": {"registers_per_thread": 24}},
        {"metrics": {"duration_ns": 98_000}},
    ],
)
def test_another_rank_gpu_or_version_is_kept(change):
    program, again = beside_the_program(**change)
    assert totals(Profile((*program, *again)))["spread"][0] == 4


def test_a_name_may_be_spelled_otherwise_and_a_kernel_that_the_program_lacks_counts_once():
    program, (again, _) = beside_the_program()
    average = replace(again, kernel="average()", metrics=again.metrics | program[0].metrics)
    part = average, replace(again, kernel=f"void steps::{again.kernel}"), replace(again, kernel="late()")
    found = {name: launches for name, (launches, _) in totals(Profile((*program, *part))).items()}
    assert found == {"average": 2, "spread": 2, "descend": 2, "late": 1}
