"""Refusals, and files that are usable in part."""

import json
import re

import pytest

from ncuinsight import analyze
from ncuinsight.errors import InputError, OwnOutput
from ncuinsight.loaders import UnrelatedInput, limits, load
from tests.loaders.agreement import codes
from tests.loaders.test_archives import zipped
from tests.paths import FIXTURES, ROOT


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (b"NVIDIA Tegra Profiler Report 1\0\0", "Nsight Systems"),
        ("<!DOCTYPE html><html><title>Sign in</title></html>", "sign in"),
        ('"Kernel Name","k"\n"Address","Source","# Samples"\n"0x1","EXIT","3"\n', "source page"),
        ("==ERROR== ERR_NVGPUCTRPERM - The user does not have permission\n", r"ERR_NVGPUCTRPERM.*as root"),
        ("==PROF== Report: /home/someone/run.ncu-rep\n", "give the report that"),
        ((FIXTURES / "live/live_no_kernels.csv").read_text(), "No kernels were profiled.*--target-processes"),
        ((FIXTURES / "live/live_unknown_metric.csv").read_text(), "no_such_metric.*--query-metrics"),
        ((FIXTURES / "triad_w32.basic.csv").read_text().partition("\n")[0], "before its first launch"),
        ((FIXTURES / "triad_w32.basic.csv").read_text().partition("\n")[2], "without the header"),
        ((FIXTURES / "triad_w32.raw.csv").read_text()[:900], "cut short at its header"),
        (zipped({"xl/workbook.xml": b""}), "as CSV"),
        (zipped({}), "no files"),
        (zipped({"a": b"text"})[:-10], "cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusal_names_the_file_the_cause_and_the_remedy(read, content, said):
    with pytest.raises(InputError, match=said) as refusal:
        read(content, "upload.csv")
    assert not isinstance(refusal.value, UnrelatedInput)
    assert str(refusal.value).startswith("upload.csv: ") and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        (FIXTURES / "lab/kernels/lab.cuh").read_text(),
        '{\n"regs": 32,\n"occupancy": 0.5\n,"time": 1\n}',
    ],
    ids=["png", "source", "json"],
)
def test_unrelated_files_are_known_as_such(read, content):
    with pytest.raises(UnrelatedInput):
        read(content)


def test_missing_file_and_empty_folder(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: there is no such file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="holds no files"):
        load(tmp_path)


@pytest.mark.parametrize("form", ["basic.csv", "raw.csv", "details.txt"])
def test_a_failed_launch_has_no_values(read, form):
    text = (FIXTURES / f"triad_w32.{form}").read_text()
    profile = read("==ERROR== LaunchFailed\n" + re.sub(r"258\.14|258144", "   nan", text) + text)
    assert [launch.failed for launch in profile.launches] == [True, False]
    assert profile.to_frame()["registers_per_thread"].isna().tolist() == [True, False]
    assert codes(profile) == ["profiler-error", "failed-launch"]


def test_a_program_that_exited_with_an_error_is_a_warning(read):
    profile = read(
        "==ERROR== The application returned an error code (11).\n" + (FIXTURES / "triad_w32.raw.csv").read_text()
    )
    assert (len(profile.launches), codes(profile)) == (1, ["program-failed"])


@pytest.mark.parametrize("form", ["basic.csv", "raw.csv", "details.txt"])
def test_a_file_cut_inside_a_duration(read, form):
    first, second = ((FIXTURES / f"triad_{warps}.{form}").read_text() for warps in ("w64", "w32"))
    profile = read(
        first + second.partition("\n")[2][: re.search(r"258\.14|258144", second.partition("\n")[2]).start() + 2]
    )
    assert (len(profile.launches), codes(profile)) == (1, ["truncated"])


def test_every_warning_code_is_documented():
    paths = [*(ROOT / "ncuinsight/loaders").rglob("*.py"), ROOT / "ncuinsight/analysis/selection.py"]
    source = "".join(path.read_text() for path in paths)
    used = set(re.findall(r'(?:\.warn\(|Notice\(|yield |warn_unused\()\s*"([a-z-]+)",', source))
    section = (ROOT / "docs/inputs.md").read_text().partition("## Warnings")[2].partition("\n## ")[0]
    assert used == set(re.findall(r"(?m)^\| `([a-z-]+)` \|", section))


def test_every_limit_is_documented():
    section = (ROOT / "docs/inputs.md").read_text().partition("## Limits")[2]
    for name, value in vars(limits).items():
        if name.isupper():
            spellings = f"| {value:,} ", f" {value / 2**20:g} MiB", f" {value / 2**30:g} GiB"
            assert any(spelling in section for spelling in spellings), name


def test_the_documented_tables_load(read):
    tables = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "docs/inputs.md").read_text())
    durations = [[launch["duration_ns"] for launch in read(table).launches] for table in tables]
    assert durations == [[1e6, 1.15e6]] * 2


def test_a_closed_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(InputError, match="standard input: there is none"):
        load("-")


def test_our_own_reports_are_no_input(tmp_path):
    for warps in "w32", "w64":
        (tmp_path / warps).write_bytes((FIXTURES / f"triad_{warps}.raw.csv").read_bytes())
    report = analyze(tmp_path)
    for name, text in enumerate(
        (report.to_markdown(), report.to_text(), report.to_html(), json.dumps(report.to_dict()))
    ):
        (tmp_path / str(name)).write_text(text)
        with pytest.raises(OwnOutput):
            load(tmp_path / str(name))
    profile = load(tmp_path)
    assert (len(profile.launches), codes(profile)) == (2, [])


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252", "ascii"])
@pytest.mark.parametrize("colour", [False, True])
def test_our_own_report_is_known_in_any_encoding(read, encoding, colour):
    report = analyze([FIXTURES / f"l1_reuse_w{warps}.raw.csv" for warps in (16, 64)])
    with pytest.raises(OwnOutput):
        read(report.to_text(colour=colour).encode(encoding, errors="replace"))


def test_what_is_no_path_is_refused_by_its_type():
    path = FIXTURES / "triad_w32.raw.csv"
    profile = load(path=path)
    assert repr(profile) == "<Profile of 1 launch in 1 file>"
    with path.open() as file:
        for slip in (file, bytes(path), profile, [path, 3]):
            with pytest.raises(TypeError, match="a file's path"):
                load(slip)
