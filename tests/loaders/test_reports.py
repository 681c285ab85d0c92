"""Binary reports, whole and damaged, and the processes that read them."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import zstandard

from ncuinsight.errors import InputError
from ncuinsight.loaders import limits, load
from ncuinsight.loaders.binary import report, worker, worker_pool
from tests.loaders.agreement import codes
from tests.paths import FIXTURES, ROOT

PACKED = (FIXTURES / "triad_basic.ncu-repz").read_bytes()
PLAIN = zstandard.ZstdDecompressor().stream_reader(PACKED, read_across_frames=True).read()


@pytest.fixture(scope="module")
def durations():
    return [launch["duration_ns"] for launch in load(FIXTURES / "triad_basic.ncu-repz").launches]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "name"), [(PLAIN, "a.ncu-repz"), (PACKED, "a.ncu-rep"), (PLAIN, "ü.txt")], ids=[1, 2, 3]
)
def test_the_name_does_not_matter(read, durations, content, name):
    assert [launch["duration_ns"] for launch in read(content, name).launches] == durations


def test_capture_settings_come_from_the_session():
    warm, cold = load([FIXTURES / "repeat_warm.ncu-repz", FIXTURES / "triad_w32.ncu-repz"]).launches
    assert (warm.capture.cache_control, cold.capture.cache_control) == ("none", "all")
    assert (cold.capture.clock_control, cold.capture.replay_mode) == ("none", "kernel")
    assert cold.capture.version.startswith("2025.3.1")
    assert (cold.device, cold.compute_capability) == ("NVIDIA H100 80GB HBM3", (9, 0))


def test_two_processes_and_ranges():
    launches = load([FIXTURES / "two_processes.ncu-repz", FIXTURES / "range_replay.ncu-repz"]).launches
    assert [launch.kind for launch in launches] == ["kernel"] * 3 + ["range"] * 2
    assert all(launch["duration_ns"] > 0 for launch in launches)


@pytest.mark.slow
def test_a_report_has_its_instructions_with_their_samples_and_lines():
    sampled, bare = load([FIXTURES / "triad_w32.ncu-repz", FIXTURES / "triad_w64.raw.csv"]).launches
    hottest = max(sampled.table.instructions, key=lambda instruction: sum(instruction.samples.values()))
    file, line, text = hottest.source
    assert max(hottest.samples, key=hottest.samples.get) == "long_scoreboard"
    assert (file, text) == ("triad.cu", (FIXTURES / "lab/kernels/triad.cu").read_text().splitlines()[line - 1].strip())
    assert hottest.sass and hottest.offset % 16 == 0
    assert bare.table is None


@pytest.mark.parametrize("damaged", [PLAIN[:-1], PLAIN[:200_000], PLAIN[:200_000] + bytes(200_000)], ids=[1, 2, 3])
def test_a_cut_report_keeps_its_whole_launches(read, durations, damaged):
    profile = read(damaged)
    kept = [launch["duration_ns"] for launch in profile.launches]
    assert kept and kept == durations[: len(kept)]
    assert codes(profile) == ["truncated"]


@pytest.mark.parametrize(
    "damaged", [PLAIN[:4], PLAIN[:3000], PLAIN[:4] + b"\xff" * 999, PACKED[:200]], ids=[1, 2, 3, 4]
)
def test_a_report_with_no_whole_launch_is_refused(read, damaged):
    with pytest.raises(InputError, match="cut short"):
        read(damaged)


@pytest.mark.parametrize("name", ["two_processes", "range_replay"])
def test_a_large_report_is_read_in_slices(monkeypatch, name):
    whole = load(FIXTURES / f"{name}.ncu-repz")
    monkeypatch.setattr(report, "_LARGEST_OPENED_WHOLE_BYTES", 0)
    monkeypatch.setattr(report, "_SLICE_BYTES", 1)
    assert load(FIXTURES / f"{name}.ncu-repz") == whole


def test_a_small_budget_only_takes_more_processes(monkeypatch):
    monkeypatch.setattr(worker_pool, "_BUDGET_OF_ALL_BYTES", 1)
    assert len(load(FIXTURES / "two_processes.ncu-repz").launches) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("import os; os.abort()", "crashed"),
        ("import time; time.sleep(60)", "no answer"),
        ("raise SystemExit(3)", "ncu-report"),
    ],
)
def test_a_failing_worker_costs_one_file(tmp_path, monkeypatch, body, cause):
    (tmp_path / "worker.py").write_text(body)
    monkeypatch.setattr(worker, "__file__", str(tmp_path / "worker.py"))
    monkeypatch.setattr(limits, "WORKER_SECONDS", 2)
    profile = load([FIXTURES / "triad_w32.ncu-repz", FIXTURES / "triad_w64.basic.csv"])
    assert (profile.sources, codes(profile)) == (("triad_w64.basic.csv",), ["unreadable"])
    assert cause in profile.warnings[0].message


def test_one_worker_reads_many_reports_and_is_replaced_after_a_crash(tmp_path, monkeypatch):
    starts, crashing = tmp_path / "starts", tmp_path / "worker.py"
    crashing.write_text(
        f"import os, runpy\nopen({str(starts)!r}, 'a').write('x')\n"
        f"if os.path.getsize({str(starts)!r}) == 1: os.abort()\n"
        f"runpy.run_path({worker.__file__!r}, run_name='__main__')\n"
    )
    monkeypatch.setattr(worker, "__file__", str(crashing))
    monkeypatch.setattr(worker_pool, "_MOST_WORKERS", 1)
    names = ("triad_w32.ncu-repz", "triad_w64.ncu-repz", "triad_basic.ncu-repz", "two_processes.ncu-repz")
    assert load([FIXTURES / name for name in names]).sources == names[1:]
    assert starts.read_text() == "xxx"  # the third reads the machine code


@pytest.mark.slow
@pytest.mark.parametrize("name", ["l1_reuse_w64", "range_replay"])
def test_the_package_s_public_way_to_open_a_report_gives_the_same(tmp_path, monkeypatch, name):
    def read():
        profile = load(FIXTURES / f"{name}.ncu-repz")
        return profile, [launch.table and launch.table.instructions for launch in profile.launches]

    lean, script = read(), Path(worker.__file__).read_text()
    assert "._ncu_report." in script
    (tmp_path / "worker.py").write_text(script.replace("._ncu_report.", ".gone."))
    monkeypatch.setattr(worker, "__file__", str(tmp_path / "worker.py"))
    assert read() == lean


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_never_loads_the_library(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\nfrom ncuinsight.loaders import load\n"
        "print(len(load(sys.argv[1]).launches), {'ncu_report', 'pandas'} & set(sys.modules))\n"
    )
    assert (
        subprocess.check_output([sys.executable, script, FIXTURES / "triad_basic.ncu-repz"], text=True) == "6 set()\n"
    )


def test_progress_reaches_the_total():
    calls = []
    load(FIXTURES / "triad_basic.ncu-repz", lambda *call: calls.append(call))
    assert calls[-1] == ("triad_basic.ncu-repz", 6, 6)


def test_the_install_without_ncu_report_names_every_other_dependency():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (listed,) = re.findall(r"pip install (\w.*)", (ROOT / "docs/inputs.md").read_text(encoding="utf-8"))
    assert set(listed.split()) == {re.match(r"[\w.-]+", entry)[0] for entry in needed} - {"ncu-report"}
