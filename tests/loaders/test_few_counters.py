"""A capture of a few counters gets what those counters show, and a job's ranks get their spread."""

import jsonschema
import pytest

from ncuinsight import analyze, compare, load
from ncuinsight.errors import InputError
from ncuinsight.render.json.schema import schema
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"


def capture(metrics, name="k", grid=512, device=0):
    heading = f"  {name}(float *) ({grid}, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device {device}, CC 8.6\n"
    rows = "".join(f"    {metric}      {value}\n" for metric, value in metrics.items())
    return f"{heading}    Section: Command line profiler metrics\n{rows}\n"


def timed(us, **launch):
    return capture({"gpu__time_duration.sum   us": us, "launch__registers_per_thread": 32}, **launch)


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="capture"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


def readings(report):
    found = report.to_dict()
    jsonschema.validate(found, schema())
    for entry in found["counters"]:
        assert entry["summary"].partition(". ")[0] in " ".join(report.to_text().split())
    return [(entry["topic"], entry["access"], entry["value"], entry["flawed"]) for entry in found["counters"]]


def test_one_counter_alone():
    report = analyze(FAULTS / "counter_only.txt")
    assert readings(report) == [("bank-conflicts", "store", 900_000, None)]
    (kernel,) = report.results.kernels
    assert "900,000" in report.results.answer.headline
    assert "SpeedOfLight" in kernel.checks.command


def test_counters_of_a_second_run():
    report = analyze(FAULTS / "counters_in_second_run.txt")
    assert readings(report) == [("sectors-per-request", "load", 32, True)]
    assert [(kernel.launches, kernel.launch["duration_ns"]) for kernel in report.results.kernels] == [(1, 5e6)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metrics", "reading"),
    [
        ({SECTORS: 4000, REQUESTS: 1000}, ("sectors-per-request", "load", 4, False)),
        ({SECTORS: 16000, REQUESTS: 1000}, ("sectors-per-request", "load", 16, None)),
        (
            {"smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct   %": 12.5},
            ("sector-use", "store", 12.5, True),
        ),
        ({CONFLICTS: 3100, WAVEFRONTS: 3200}, ("bank-conflicts", "load", 3100, True)),
        ({CONFLICTS: 10, WAVEFRONTS: 3200}, ("bank-conflicts", "load", 10, False)),
        ({"smsp__thread_inst_executed_per_inst_executed.ratio": 8}, ("active-threads", "", 8, True)),
    ],
)
def test_what_counters_show(write, metrics, reading):
    assert readings(analyze(write(capture(metrics)))) == [reading]


def test_any_known_counter_is_shown(write):
    (figure,) = analyze(write(capture({"lts__t_sector_hit_rate.pct   %": 35.5}))).results.answer.proof
    assert figure.value == 35.5


def test_counters_that_we_do_not_know_are_named(write):
    with pytest.raises(InputError, match="tpc__made_up"):
        analyze(write(capture({"tpc__made_up.sum": 5})))


def test_a_full_capture_is_left_to_the_rules():
    assert readings(analyze(FIXTURES / "triad_w32.raw.csv")) == []


def test_a_second_file_joins_launch_by_launch(write):
    first = write(timed(100) + timed(900) + timed(50, grid=64), "main.txt")
    second = write(capture({SECTORS: 1}) + capture({SECTORS: 9}) + capture({SECTORS: 5}, grid=64), "sectors.txt")
    joined = [(launch["duration_ns"], launch["global_load_sectors"]) for launch in load([second, first]).launches]
    assert joined == [(100e3, 1), (900e3, 9), (50e3, 5)]


def test_counters_of_another_version_stay_apart(write):
    assert len(load([write(timed(100), "before.txt"), write(capture({SECTORS: 1}), "after.txt")]).launches) == 2
    assert len(load([write(timed(100), "a"), write(timed(50), "b"), write(capture({SECTORS: 1}), "c")]).launches) == 3


def spreads(report):
    found = report.to_dict()
    jsonschema.validate(found, schema())
    for form in report.to_text(width=200), report.to_markdown(), report.to_html():
        assert all(entry["slowest"] in form for entry in found["ranks"])
    return [(entry["run"], entry["kernel"], entry["slowest"], round(entry["spread_pct"])) for entry in found["ranks"]]


def test_the_slowest_rank_is_named():
    assert spreads(analyze(FAULTS / "srun_padded.csv"))[0] == (None, None, "rank 10", 88)


def test_ranks_in_files_of_their_own(write):
    paths = [
        write(timed(us) + timed(50, name="small"), f"profile_rank{at}.txt") for at, us in enumerate((150, 250, 160))
    ]
    assert spreads(analyze(paths)) == [
        (None, None, "rank 1", 50),
        (None, "k(float *)", "rank 1", 67),
        (None, "small(float *)", "rank 0", 0),
    ]


def test_each_side_has_its_spread_across_gpus(write):
    before, after = (write(timed(100) + timed(us, device=1), f"{us}") for us in (120, 80))
    wholes = [spread for spread in spreads(compare(before, after)) if spread[1] is None]
    assert wholes == [("before", None, "GPU 1", 20), ("after", None, "GPU 0", 25)]


@pytest.mark.slow
def test_one_process_has_no_ranks():
    assert spreads(analyze(FIXTURES / "l1_reuse_sweep.raw.csv")) == []
