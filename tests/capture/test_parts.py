"""Which launches a capture chooses, and what its file gives away."""

import re
import shutil
import subprocess
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.capture.choosing import choose_launches
from ncuinsight.capture.sharing import mask_folders, shareable
from ncuinsight.loaders.instructions import is_users_file
from tests.paths import FIXTURES


@cache
def surveyed():
    return ncuinsight.load(FIXTURES / "capture" / "plate.zip").launches[4]


def survey_of(launches):
    return [
        replace(surveyed(), kernel=name, mangled=name, index=index, grid=(grid, 1, 1), metrics={"duration_ns": time})
        for index, (name, grid, time) in enumerate(launches)
    ]


def matched(survey, choice):
    """What ncu's --kernel-id does, as seen on a GPU: it numbers the launches of each name."""
    names, numbers = choice.kernel_id.removeprefix("::regex:").split(":")
    seen, found = Counter(), []
    for launch in survey:
        seen[launch.mangled] += 1
        if re.search(names, launch.mangled) and re.search(numbers, str(seen[launch.mangled])):
            found.append(launch)
    return found


def test_a_slow_first_launch_and_a_negligible_kernel_are_not_captured():
    survey = survey_of([("solve", 8, 140e3), *[("solve", 8, 100e3), ("tick", 1, 1e3)] * 12])
    assert [(one.kernel, one["duration_ns"]) for one in matched(survey, choose_launches(survey, 5))] == [("solve", 1e5)]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "ab", "b|c", "d:e"]), st.integers(1, 3), st.sampled_from([2e3, 5e4, 9e5])),
        min_size=1,
        max_size=40,
    ),
    st.integers(1, 4),
)
def test_the_filter_finds_each_chosen_kernel_within_the_count(launches, top):
    survey = survey_of(launches)
    choice = choose_launches(survey, top)
    found = {launch.index for launch in matched(survey, choice)}
    assert len(found) == choice.launches <= 2 * top
    assert all(found & {launch.index for launch in group.launches} for group in choice.groups)
    assert choice.groups[0].total_ns == max(group.total_ns for group in choice.groups)


@pytest.mark.slow
def test_the_copy_has_no_host_command_or_folder_and_gives_the_same_answer(unpacked_report, tmp_path):
    (launch,) = ncuinsight.load(unpacked_report).launches
    folders = set(re.findall(rb"(/tmp/\w+|/opt/nvidia)", unpacked_report.read_bytes()))
    (copy := tmp_path / "copy" / unpacked_report.name).parent.mkdir()
    copy.write_bytes(content := shareable(unpacked_report, "ncu --clock-control none program", with_code=True))
    assert len(folders) > 1
    assert [secret for secret in (*folders, b"127.0.0.1") if secret in content] == []
    assert launch.capture.host
    private = {"host": None, "command_line": "ncu --clock-control none program"}
    assert ncuinsight.load(copy).launches[0].capture == replace(launch.capture, **private)
    assert ncuinsight.analyze(copy).to_html() == ncuinsight.analyze(unpacked_report).to_html()
    if shutil.which("ncu"):
        page = ["ncu", "--import", copy, "--page", "source", "--print-source", "cuda"]
        assert "__global__" in subprocess.check_output(page, text=True)


@pytest.mark.parametrize(
    "path",
    [
        "/home/zoë/secret project/kernels/a.cu",
        "/home/zoë/.venv/lib/python3.12/site-packages/triton/language/standard.py",
        "/opt/zoë/cuda-13.0/bin/../targets/x86_64-linux/include/cuda_fp16.hpp",
        "/home/zoë/secret/cutlass/include/cute/arch/copy.hpp",
    ],
)
def test_a_masked_path_still_tells_a_librarys_source_from_the_users(path):
    masked = mask_folders(b"\0" + path.encode() + b"\0", set()).decode().strip("\0")
    assert not re.search("home|zoë|secret", masked)
    assert (masked.rpartition("/")[2], is_users_file(masked)) == (path.rpartition("/")[2], is_users_file(path))


@pytest.mark.parametrize("file", ["a.cu", "my kernel.cu", "é.cu", "a.F90", "a.cuf", "a.jl", "a.hh", ""])
@pytest.mark.parametrize(
    "folder",
    ["/data1/secret/", "/p/secret/", "/data/secret (copy)/src/", "/data/secret's, too/", "C:\\Users\\secret\\"],
)
def test_a_folder_is_masked_in_a_sources_path_and_in_a_line_table(folder, file):
    text = f"\x12\x1a{folder}{file}\x1a" if file else f"\0{folder[:-1]}\0"
    masked = mask_folders(text.encode(), set())
    assert (b"secret" in masked, file.encode() in masked, len(masked)) == (False, True, len(text.encode()))
