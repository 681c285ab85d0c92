"""What a capture's file gives away."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.capture.cubins import Folders, strip_cubin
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


@pytest.fixture(params=["lineinfo", "debug"])
def planted(request, tmp_path):
    """What ncu wrote for `planted.cu`, built with -lineinfo or with -G, and with the text of system headers blanked.

    SECRET is in its argument and its folders: absolute, relative, on a drive and on a share, of files with any suffix
    or none, and in `__FILE__`. One of ncu's rules failed, and quotes the home folder.
    """
    with tarfile.open(Path(__file__).with_name("planted.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "planted" / f"{request.param}.ncu-rep"


def test_no_planted_secret_is_left_but_in_the_source_text(planted):
    secrets, source = re.compile(rb"SECRET ?[a-z]+|/root/Documents"), planted.with_name("planted.cu").read_bytes()
    copy = shareable(planted, "ncu program", with_code=True)
    assert len(set(secrets.findall(planted.read_bytes().replace(source, b"")))) >= 10
    assert (source in copy, secrets.findall(copy.replace(source, b""))) == (True, [])
    assert secrets.findall(shareable(planted, "ncu program", with_code=False)) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ncu"), reason="it needs ncu on PATH")
def test_ncu_shows_the_same_lines_and_machine_code_of_the_copy(planted):
    (copy := planted.with_stem("copy")).write_bytes(shareable(planted, "ncu program", with_code=True))
    pages = (
        subprocess.check_output(["ncu", "--import", report, "--page", "source", "--print-source", "cuda,sass", "--csv"])
        for report in (planted, copy)
    )
    before, after = (sorted(line for line in page.splitlines() if b"File Path" not in line) for page in pages)
    assert after == before
    assert any(b"twice(float x)" in line for line in after)


@pytest.mark.parametrize("cubin", [b"", b"\x7fELF\2\1", b"\x7fELF\2\1" + b"\xff" * 200, b"/home/me/module.ptx"])
def test_a_module_that_cannot_be_read_is_left_out(cubin):
    assert strip_cubin(cubin, Folders()) is None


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
