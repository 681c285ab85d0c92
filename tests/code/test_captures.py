"""Facts from captured launches, against what their source says."""

import tarfile

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits.score import SETS
from benchmarks.fixes import launches
from benchmarks.ladders import score as ladders
from benchmarks.source_pages import load_blind, read_pages
from ncuinsight.code import read_code
from ncuinsight.code.spills import count_spills
from ncuinsight.model.instructions import Instruction, InstructionTable
from tests.paths import FIXTURES


def read_classic(name):
    with tarfile.open(SETS["classic"] / "launches.tar.xz") as archive:
        export = archive.extractfile(f"{name}.raw.csv").read()
    return read_code(load_blind(export, read_pages(SETS["classic"])[name]).launches[0])


def read_tuning(name):
    return read_code(launches.load_launch(launches.SETS["tuning"], name, "code"))


def read_fixture(name):
    return read_code(ncuinsight.load(FIXTURES / f"{name}.ncu-repz").launches[0])


@pytest.mark.parametrize(
    ("name", "line", "trips", "carries", "chains", "loads_in_flight"),
    [
        ("orbits.none", 10, 16384 / 32, "recurrence", 1, 0),
        ("orbits.ilp", 10, 16384 / 32, "recurrence", 4, 0),
        ("gain_control.none", 6, 2048 / 4, "recurrence", 1, 1),
        ("gain_control.wider-loads", 14, 2048 / 16, "recurrence", 1, 16),
        ("row_energy.none", 6, 4096 / 4, "sum", 1, 4),
    ],
)
def test_the_hot_loop(name, line, trips, carries, chains, loads_in_flight):
    code = read_classic(name)
    loop = code.loops[0]
    assert loop is code.hottest
    found = loop.source.line, loop.trips, loop.carries, loop.chains, loop.loads_in_flight
    assert found == (line, trips, carries, chains, loads_in_flight)


def test_an_outer_loop_has_only_its_own_instructions():
    inner, outer = read_classic("orbits.none").loops
    assert (inner.parent, outer.trips, outer.carries) == (outer, 4, "nothing")
    assert outer.total_pct == pytest.approx(outer.instructions_pct + inner.instructions_pct)


def test_two_tables_are_gathered_by_one_index():
    first, second, index, _ = read_classic("order_totals.none").accesses
    assert (first.pattern, second.pattern, index.pattern) == ("gather", "gather", "contiguous")
    assert first.indices == second.indices == {index.instructions[0].offset}
    assert first.arrays.isdisjoint(second.arrays)


def test_a_chase_is_seen_in_a_loop_that_was_unrolled_whole():
    assert read_classic("list_ends.none").accesses[0].pattern == "chase"


def test_a_row_that_an_index_points_to_is_no_gather():
    assert {access.pattern for access in read_tuning("embedding_bag.none").accesses} == {"contiguous", "broadcast"}


def test_what_a_thread_stores_or_loads_again():
    (store,) = (access for access in read_classic("mix_channels.none").accesses if access.operation == "store")
    assert (store.repeats, store.step) == ("stored", 0)
    assert not any(access.repeats for access in read_classic("mix_channels.keep-in-registers").accesses)
    assert [access.repeats for access in read_tuning("standardise.none").accesses].count("loaded") == 2


def test_an_atomic_has_its_callers_line():
    (atomic,) = (access for access in read_classic("residual.none").accesses if access.operation == "atomic")
    assert atomic.instructions[0].source is None
    assert (atomic.source.file, atomic.source.line, atomic.same_in_all_blocks) == ("residual.cu", 7, True)


def test_no_instruction_is_left_at_a_closing_brace():
    lines = {one.source.text for one in read_tuning("coulomb.none").executed}
    assert len(lines) > 3
    assert "}" not in lines


def test_divisions_go_when_the_grid_gives_the_indices():
    assert read_classic("crop_volume.none").spent["divisions"] > 0.3
    assert "divisions" not in read_classic("crop_volume.fast-math").spent


def test_a_stall_is_charged_to_the_load_and_none_is_lost():
    code = read_classic("gain_control.none")
    waits = {one.opcode for one in code.executed if one.caused.get("long_scoreboard", 0) > 100}
    assert waits == {"LDG.E"}
    caused, sampled = zip(*((one.caused, one.instruction.samples) for one in code.executed), strict=True)
    assert sum(sum(one.values()) for one in caused) == sum(sum(one.values()) for one in sampled)


def test_equal_code_has_one_digest_wherever_it_was_loaded():
    digests = [read_classic(f"orbits.{name}").digest for name in ("none", "more-blocks", "ilp")]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.slow
def test_a_cap_moves_the_live_values_to_memory():
    free, capped = (read_fixture(name).loops[0] for name in ("spill_bounds2", "spill_bounds8"))
    assert (free.through_memory, capped.through_memory) == (False, True)
    assert capped.live_registers <= 32 < 72 <= free.busy_registers


@pytest.mark.parametrize(("name", "cap"), [("hermite_gravity", 48), ("min_plus_product", 64), ("fft_radix32", 40)])
def test_the_spills_counted_for_a_cap_are_near_those_of_its_build(name, cap):
    free, capped = (launches.load_launch(ladders.TUNING, f"{name}.{rung}", "code") for rung in ("default", f"r{cap}"))
    code = read_code(free)
    assert count_spills(code, code.live_registers) == (0, 0)
    measured = capped["local_store_requests"], capped["local_load_requests"]
    assert count_spills(code, cap - 4) == pytest.approx(measured, rel=0.4)


@pytest.mark.slow
def test_no_kernel_where_coalescing_paid_is_taken_for_a_gather():
    names = [name for name in read_pages(launches.SETS["tuning"]) if name.endswith(".coalesce")]
    assert len(names) > 10
    for name in names:
        accesses = read_tuning(name.replace(".coalesce", ".none")).accesses
        assert any(access.pattern == "strided" and access.space == "global" for access in accesses), name


def test_a_list_that_grows_in_some_trips_is_not_stored_in_place():
    """Most threads skip the increment, so the usual way through the loop leaves the address as it was."""
    listing = [
        (32, "MOV R2, c[0x0][0x210]"),
        (32, "LDG.E R0, [R4.64]"),
        (32, "STG.E [R2.64], R0"),
        (32, "FSETP.GT.AND P0, PT, R0, RZ, PT"),
        (30, "@P0 BRA 0x60"),
        (32, "IADD3 R2, R2, 0x4, RZ"),
        (16, "@P1 BRA 0x10"),
        (32, "EXIT"),
    ]
    rows = [
        Instruction(16 * at, sass, executed=1, active_threads=32, threads=threads)
        for at, (threads, sass) in enumerate(listing)
    ]
    rows[5] = replace(rows[5], active_threads=2, threads=2)
    code = read_code(ncuinsight.Launch("kernel", {}, table=InstructionTable(tuple(rows))))
    assert [access.step for access in code.accesses if access.operation == "store"] == [None]
