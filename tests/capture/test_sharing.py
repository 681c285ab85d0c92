"""What a capture's file gives away."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.capture.cubins import Folders
from ncuinsight.capture.sharing import shareable
from ncuinsight.loaders.instructions import is_users_file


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
    masked = Folders().mask_path(path.encode()).decode()
    assert not re.search("home|zoë|secret", masked)
    assert (masked.rpartition("/")[2], is_users_file(masked)) == (path.rpartition("/")[2], is_users_file(path))


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("xyzé '/\\", max_size=8), unique=True, max_size=20))
def test_folders_that_differ_stay_apart_and_as_long(names):
    folders, paths = Folders(), [f"{name}/k.cu".encode() for name in names]
    masked = list(map(folders.mask_path, paths))
    assert (len(set(masked)), [*map(len, masked)]) == (len(paths), [*map(len, paths)])
    assert not re.search(rb"[xyz '\x80-\xff]", b"".join(masked))
