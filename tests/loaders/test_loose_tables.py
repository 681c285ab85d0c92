"""Tables in their authors' own words and layouts."""

import re

import pytest

from ncuinsight import analyze, load
from ncuinsight.errors import InputError
from tests.loaders.agreement import codes
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"


def test_the_stages_of_a_program_are_kernels():
    results = analyze(FAULTS / "numbered_kernels.txt").results
    largest = results.kernels[0]
    assert (results.focus, len(results.kernels), results.comparisons) == ("application", 5, ())
    assert (largest.short_name, round(largest.share_pct)) == ("wave_step_2", 74)
    assert (largest.launch["theoretical_occupancy_pct"], largest.launch["achieved_occupancy_pct"]) == (25, 22.8)


@pytest.mark.parametrize(
    "total", ["Whole step", "**Total**", "Grand total", "End-to-end", "All kernels", "Gesamt", "合计"]
)
def test_a_row_of_totals_is_no_kernel(read, total):
    table = f"| kernel | time (ms) |\n|---|---|\n| edges | 0.61 |\n| cells | 1.15 |\n| {total} | 1.76 |\n"
    assert [launch.kernel for launch in read(table).launches] == ["edges", "cells"]


def test_stages_may_be_named_in_words(read):
    profile = read("phase,occupancy (%),time (ms)\ncompute flux,50,3.0\nupdate halo,25,1.0\n")
    assert [launch.kernel for launch in profile.launches] == ["compute flux", "update halo"]


def test_a_kernel_that_takes_as_long_as_the_others_together_is_kept(read):
    assert len(read("kernel,time (ms)\nedges,1.0\ncells,1.0\nfaces,2.0\n").launches) == 3


def test_a_kernel_that_was_split_is_judged_by_the_totals():
    results = analyze(FAULTS / "split_pipeline.md").results
    assert (results.application.before_ns, results.application.after_ns) == (3_200_000, 1_760_000)
    assert {kernel.short_name for kernel in results.kernels} == {"edge_states", "advance_cells"}


def test_units_are_known_by_loose_names():
    (kernel,) = analyze(FAULTS / "loose_labels.md").results.kernels
    assert kernel.launch.kernel == "relax_field"
    assert kernel.launch.metrics == {"dram_throughput_pct": 9.8, "pipe_fp64_pct": 86, "compute_throughput_pct": 85}
    assert "FP64" in kernel.answer.headline


def test_a_refusal_shows_the_table_in_a_form_that_is_read(read):
    with pytest.raises(InputError) as refusal:
        load(FAULTS / "regs_by_compiler.md")
    (header,) = re.findall(r"`(\|.*\|)`", refusal.value.remedy)
    profile = read(f"{header}\n| k | 12.4 | 56 | 1.0 |\n| k | 12.8 | 152 | 1.5 |\n")
    assert [(launch.version, launch["registers_per_thread"]) for launch in profile.launches] == [(0, 56), (1, 152)]


def test_rows_that_name_their_values_are_ranked():
    (ranking,) = analyze(FAULTS / "block_sweep.txt").results.contests
    assert [entrant.duration_ns / 1000 for entrant in ranking.entrants] == [399, 402, 405, 410, 415, 690]
    assert (ranking.entrants[-1].annotation, ranking.decided) == ("Version B, block 1024", False)


def test_conflicts_in_ldmatrix_are_read():
    results = analyze(FAULTS / "ldsm_conflicts.txt").results
    assert [(one.access, one.value, one.flawed) for one in results.kernels[0].counters] == [("ldmatrix", 0, False)]
    assert results.warnings == ()


def test_an_id_on_each_line_loses_no_metric():
    profile = load(FAULTS / "random_id.csv")
    assert ([len(launch.metrics) for launch in profile.launches], codes(profile)) == ([36], [])
