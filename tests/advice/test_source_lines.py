"""The lines behind an opportunity, and those that stall, from binary reports."""

import tarfile

import pytest

import ncuinsight
from ncuinsight.analysis.hot_spots import hot_spots
from ncuinsight.code import read_code
from ncuinsight.model.findings import Finding
from ncuinsight.model.instructions import Instruction, InstructionTable, SourceLine
from ncuinsight.model.profile import Launch
from tests.paths import FIXTURES, SHARED, needs_shared
from tests.render.samples import read_text


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with tarfile.open(SHARED / "lab" / "fixes" / "data" / "launches.tar.xz") as tar:
        tar.extractall(folder, (member for member in tar if member.name.endswith(".none.ncu-rep")), filter="data")
    return folder


@pytest.mark.slow
def test_a_line_is_in_every_output_and_its_text_only_in_the_page_and_the_terminal():
    report = ncuinsight.analyze(FIXTURES / "vignette_before.ncu-repz")
    (entry,) = (entry for entry in report.results.kernels[0].opportunities if entry.fix == "coalesce")
    (location,) = entry.locations
    place, code = f"{location.file}:{location.line}", location.source_text.strip()
    assert place == "vignette.cu:9"
    pages = [read_text(report.to_html(source_text=shown)) for shown in (True, False)]
    assert [code in page for page in pages] == [True, False]
    assert all(place in text for text in (*pages, report.to_markdown(), report.to_text()))
    assert [code in report.to_text(source_text=shown, width=300) for shown in (True, False)] == [True, False]
    assert not any(code in text for text in (report.to_markdown(), report.to_json(private=True)))
    stated = next(one for one in report.to_dict()["kernels"][0]["opportunities"] if one["fix"] == entry.fix)
    assert (stated["locations"][0]["file"], stated["locations"][0]["line"]) == (location.file, location.line)


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "fix", "code"),
    [
        ("drift", "coalesce", "field("),
        ("transpose", "bank-conflicts", "tile["),
        ("payoff", "precision", "R("),
        ("total", "atomics", "atomicAdd"),
    ],
)
def test_the_next_step_names_the_line_that_has_the_flaw(reports, family, fix, code):
    (kernel,) = ncuinsight.analyze(reports / f"{family}.none.ncu-rep", samples=False).results.kernels
    first = kernel.opportunities[0].locations[0]
    assert (kernel.answer.fix, first.file) == (fix, f"{family}.cu")
    assert code in first.source_text
    assert f"{first.file}:{first.line}" in kernel.answer.gain


def test_a_hot_spot_is_the_line_of_the_load_with_all_its_samples():
    counts = {"executed": 1, "active_threads": 32, "threads": 32}
    rows = (
        Instruction(0, "LDG.E R0, [R2.64]", SourceLine("a.cu", 7), samples={"wait": 100}, **counts),
        Instruction(16, "FMUL R1, R4, R4", SourceLine("a.cu", 7), samples={"wait": 200}, **counts),
        Instruction(
            32, "FADD R1, R1, R0", SourceLine("a.cu", 8), samples={"wait": 400, "long_scoreboard": 300}, **counts
        ),
    )
    code = read_code(Launch("kernel", {}, table=InstructionTable(rows)))
    (spot,) = hot_spots([Finding("ilp", "likely", "", "", stalls=("long_scoreboard",))], code)
    assert (spot.line, spot.share_pct, spot.stall, spot.stall_pct) == (7, 60, "long_scoreboard", 50)
