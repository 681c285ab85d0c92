"""Which launches get an instruction table, from a binary report or from a source page."""

import re
import tarfile

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits.score import SETS
from benchmarks.source_pages import read_pages
from ncuinsight.analysis.repeats import group_repeats
from ncuinsight.loaders.instructions import is_users_file
from ncuinsight.loaders.machine_code import read_tables
from ncuinsight.model.instructions import Instruction, InstructionTable
from ncuinsight.model.profile import Launch
from tests.paths import FIXTURES


@pytest.fixture
def write(tmp_path):
    """Write a page of a `classic` launch under any name."""
    with tarfile.open(SETS["classic"] / "launches.tar.xz") as archive:

        def write_page(name, *launches, edit=lambda text: text):
            if "source" in name:
                text = b"".join(read_pages(SETS["classic"])[launch] for launch in launches)
            else:
                pages = [archive.extractfile(f"{launch}.raw.csv").read() for launch in launches]
                text = b"".join([pages[0], *(page.splitlines(keepends=True)[-1] for page in pages[1:])])
            (tmp_path / name).write_text(edit(text.decode()))
            return tmp_path / name

        yield write_page


def count_sectors(launch):
    return launch.table and sum(row.sectors for row in launch.table.instructions)


def test_a_source_page_gives_the_json_its_code(write):
    raw, source = write("a.raw.csv", "row_energy.none"), write("a.source.csv", "row_energy.none")
    (alone,), (kernel,) = (ncuinsight.analyze(paths).to_dict()["kernels"] for paths in (raw, [source, raw]))
    loop, access = kernel["code"]["loops"][0], kernel["code"]["accesses"][0]
    assert alone["code"] is None
    assert (loop["file"], loop["line"], loop["carries"], loop["loads_in_flight"]) == ("row_energy.cu", 6, "sum", 4)
    assert (access["pattern"], access["bytes"], access["sectors"] / access["ideal_sectors"]) == ("strided", 4, 8)


def test_pages_find_their_launches_by_their_totals_whatever_their_names(write):
    names = "clip_pairs.none", "clip_pairs.coalesce"
    paths = [write(f"{place}.csv", name) for place, name in enumerate(names)]
    paths += [write(f"{place}.source.csv", name) for place, name in enumerate(reversed(names))]
    profile = ncuinsight.load(paths)
    assert [count_sectors(launch) for launch in profile.launches] == [one["global_sectors"] for one in profile.launches]
    assert not profile.warnings


def test_a_page_of_several_launches_is_shared_out(write):
    names = "orbits.none", "orbits.more-blocks", "orbits.ilp"
    launches = ncuinsight.load([write("a.csv", *names), write("a.source.csv", *names)]).launches
    assert [launch.table.instructions[0].executed for launch in launches] == [4 * 132, 16 * 132, 4 * 132]


def test_the_page_of_another_run_is_left_out_with_a_warning(write):
    profile = ncuinsight.load([write("a.csv", "clip_pairs.none"), write("a.source.csv", "clip_pairs.coalesce")])
    (warning,) = profile.warnings
    assert profile.launches[0].table is None
    assert "a.source.csv" in warning.message


def test_a_page_that_is_cut_short_is_left_out(write):
    source = write("a.source.csv", "box_mean.none", edit=lambda text: text[: len(text) // 2])
    assert ncuinsight.load([write("a.csv", "box_mean.none"), source]).launches[0].table is None


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: re.sub(r'"(\d{4,})"', lambda found: f'"{int(found[1]):,}"'.replace(",", "."), text),
        lambda text: "\ufeff==WARNING== a line of ncu's\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("// <-", '// prints "a","b"'),
    ],
)
def test_a_page_is_read_in_any_locale_and_with_quotes_in_the_source(write, edit):
    raw = write("a.csv", "row_energy.none")
    (launch,) = ncuinsight.load([raw, write("a.source.csv", "row_energy.none", edit=edit)]).launches
    assert count_sectors(launch) == launch["global_sectors"]
    assert {row.source.line for row in launch.table.instructions if row.sectors} == {6, 7}


def test_headers_of_the_toolkit_are_not_the_users():
    paths = {
        "/usr/local/cuda-12.4/bin/../targets/x86_64-linux/include/sm_30_intrinsics.hpp": False,
        "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v12.4\\include\\cuda_fp16.hpp": False,
        "/opt/venv/lib/python3.12/site-packages/triton/language/standard.py": False,
        "/home/ada/cuda/kernels/blur.cu": True,
        "/home/ada/cuda-solver/include/stencil.cuh": True,
    }
    assert {path: is_users_file(path) for path in paths} == paths


def test_a_table_is_read_once_for_repeats_and_not_for_the_smallest_or_a_library():
    class Report:
        def request_tables(self, indices, workers):
            return lambda: [InstructionTable((Instruction(index, "EXIT"),)) for index in indices]

    def launch(kernel, duration_ns):
        return Launch(kernel, {"duration_ns": duration_ns}, source="a")

    launches = [launch("repeated(int)", ns) for ns in (900, 1100, 1000)] + [launch("ampere_sgemm_64x64_nn", 1000)]
    launches += [launch(f"kernel{number}(int)", 100) for number in range(12)] + [launch("tiny(int)", 10)]
    launches = [replace(one, index=index) for index, one in enumerate(launches)]
    read = read_tables(launches, [launches], {"a": Report()})
    assert [one.table and one.table.instructions[0].offset for one in read] == [2, 2, 2, None, *range(4, 16), None]


def test_reruns_share_one_table_but_another_build_or_speed_has_its_own():
    class Report:
        def __init__(self, number):
            self.number = number

        def request_tables(self, indices, workers):
            return lambda: [InstructionTable((Instruction(self.number, "EXIT"),)) for _ in indices]

    figures = [(1010, 50), (990, 50), (1000, 50), (1000, 51), (2000, 50)]
    launches = [
        Launch("kernel(int)", {"duration_ns": duration_ns, "instructions": instructions}, source=str(number))
        for number, (duration_ns, instructions) in enumerate(figures)
    ]
    reports = {str(number): Report(number) for number in range(len(figures))}
    read = read_tables(launches, [group.launches for group in group_repeats(launches)], reports)
    assert [one.table.instructions[0].offset for one in read] == [2, 2, 2, 3, 4]


@pytest.mark.slow
def test_no_option_and_no_way_of_loading_changes_an_estimate():
    def list_claims(given, **options):
        kernels = ncuinsight.analyze(given, **options).to_dict()["kernels"]
        return [(kernel["code"], kernel["answer"], kernel["opportunities"]) for kernel in kernels]

    path = FIXTURES / "l1_reuse_sweep.ncu-repz"
    claims = list_claims(path)
    assert all(code for code, *_ in claims)
    assert list_claims(ncuinsight.load(path), top=1, samples=False) == claims


def test_instructions_without_their_text_give_lines_and_no_facts(write):
    def blank(text):
        return re.sub(r'("0x[0-9a-f]+",)"[^"]*"', r'\1"???"', text)

    paths = [write("a.csv", "row_energy.none"), write("a.source.csv", "row_energy.none", edit=blank)]
    (kernel,) = ncuinsight.analyze(paths).results.kernels
    (coalescing,) = (one for one in kernel.opportunities if one.fix == "coalesce")
    assert (kernel.code, coalescing.flaw.conditional, coalescing.locations[0].line) == (None, True, 6)
    assert "integer_divisions" not in kernel.launch.metrics
