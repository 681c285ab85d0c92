"""Other people's programs, from their raw pages, and what they taught about recipes that make several fixes at once."""

import tarfile
from functools import cache

import pytest
from msgspec.structs import replace

import ncuinsight
from benchmarks.edits import score
from benchmarks.source_pages import load_blind
from ncuinsight.analysis.kernel.opportunities import combine, list_opportunities
from ncuinsight.code import read_code
from ncuinsight.fixes import wider_loads
from ncuinsight.fixes.edits import changes_of
from ncuinsight.fixes.keep_in_registers import list_round_trips
from ncuinsight.model.instructions import Instruction, InstructionTable
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run
from ncuinsight.perf.work import compare_work
from tests.fixes.runs import altered, by_fix, paying, run_of
from tests.fixes.test_from_code import load as load_classic


@cache
def read_pages(folder):
    with tarfile.open(score.SETS[folder] / "launches.tar.xz") as archive:
        return {file.name.removesuffix(".raw.csv"): archive.extractfile(file).read() for file in archive}


def load(name, folder="first_trial"):
    return load_blind(read_pages(folder)[name])


def run_of_program(name, folder="first_trial"):
    return Run(load(f"{name}.none", folder).launches[0])


def name_changes(name, version, folder="first_trial"):
    report = ncuinsight.compare(load(f"{name}.none", folder), load(f"{name}.{version}", folder))
    return score.read_changes(report.to_dict())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "gain_found"), [("programs", 0.8), ("first_trial", 0.65), ("second_trial", 0.65)])
def test_the_next_step_finds_most_of_the_gain(name, gain_found):
    figures, fixed, _ = score.score(score.SETS[name])
    assert figures["gain_found"] >= max(gain_found, 1.2 * fixed["gain_found"])
    assert figures["median_error"] <= 0.3
    assert figures["pair_named"] > fixed["pair_named"] + 0.15


@pytest.mark.parametrize(("name", "fix", "gain"), [("poly-atax", "coalesce", 36.6), ("poly-2mm", "reuse", 14.7)])
def test_a_recipe_that_takes_the_sum_out_of_memory_is_sized_with_that(name, fix, gain):
    found = by_fix(run_of_program(name))[fix]
    assert "keep-in-registers" in found.flaw.includes
    assert found.estimate.low <= gain <= found.estimate.high


def test_what_the_first_fix_includes_is_not_counted_again():
    run = run_of_program("poly-bicg")
    first, *others = list_opportunities(run)
    included = [one for one in others if one.fix in first.flaw.includes]
    assert {one.fix for one in included} == {"more-blocks"}
    assert combine(run, [first, *included]).estimate == first.estimate


def test_a_split_leaves_the_time_to_combine_its_parts():
    run = run_of_program("hec-moe-align")
    assert run["duration_ns"] / by_fix(run)["more-blocks"].speedup > 5000


def test_data_in_host_memory_comes_before_any_fix_however_idle_the_link():
    (kernel,) = ncuinsight.analyze(load("hec-halo-finder.none")).results.kernels
    assert kernel.answer.fix is None
    assert "host memory" in kernel.answer.headline
    on_device = altered(run_of_program("hec-halo-finder"), host_memory_sectors=0)
    assert on_device.limits.blind_spot is None


def test_divisions_of_doubles_free_the_fp64_pipe():
    found = by_fix(run_of_program("zeropoint", "programs"))["fast-math"]
    assert (found.flaw.form, found.flaw.conditional) == ("doubles", True)
    assert found.estimate.low <= 2.11 <= found.estimate.high


def test_doubles_that_are_the_data_are_not_taken_for_a_slip():
    run = run_of_program("hec-minife")
    assert by_fix(altered(run, pipe_fp64_pct=90))["precision"].flaw.conditional


def test_fuller_warps_also_relieve_l1():
    run = run_of_program("rod-gaussian")
    assert by_fix(altered(run, l1_throughput_pct=90))["block-size"].speedup > 1.5


@pytest.mark.parametrize(
    ("name", "version", "folder", "fix"),
    [
        ("llmc-attention-backward", "v1", "first_trial", "less-work"),  # its loads went with its arithmetic
        ("llmc-attention-backward", "v2", "first_trial", "more-blocks"),  # from one full wave
        ("rod-dwt2d", "v2", "first_trial", "wider-loads"),  # the same loads, made earlier
        ("upsample", "fast-math", "programs", "fast-math"),
        ("convolution1D", "wider-loads", "programs", "wider-loads"),
    ],
)
def test_a_pair_names_its_edit(name, version, folder, fix):
    assert name_changes(name, version, folder)[0] == fix


def test_new_code_that_computes_and_stores_less_from_the_same_loads_has_the_same_job():
    pair = Pair(run_of_program("hec-ced"), Run(load("hec-ced.v1").launches[0]))
    assert compare_work(pair).verdict != "different"


def test_loads_that_a_store_could_alias_can_leave_the_loop():
    (load, *_) = by_fix(run_of("motif_scan.bank-conflicts", "code"))["keep-in-registers"].locations
    assert load.line == 17


def test_divergence_is_sure_only_where_the_index_causes_it():
    forms = {name: by_fix(run_of(name, "code"))["divergence"].flaw for name in ("bond_yields.none", "staged_copy.none")}
    assert [(flaw.form, flaw.conditional) for flaw in forms.values()] == [("data", True), ("index", False)]


def test_a_block_that_makes_one_atomic_is_not_told_to_reduce_first():
    assert by_fix(Run(load_classic("residual.none").launches[0]))["atomics"].flaw.form == "per-block"


@pytest.mark.parametrize(("step", "can_combine"), [("FMNMX R5, R4, R8, !PT", True), ("VIADD R2, R2, 0x8", False)])
def test_a_retried_maximum_can_be_combined_and_a_probe_for_a_free_slot_cannot(step, can_combine):
    listing = ["S2R R2, SR_TID.X", step, "ATOMG.E.CAS.STRONG.GPU PT, R4, [R2], R4, R5"]
    listing += ["ISETP.NE.AND P0, PT, R4, R6, PT", "@P0 BRA 0x10", "EXIT"]
    rows = (
        Instruction(16 * place, sass, executed=1, active_threads=32, threads=16 if sass[0] == "@" else 32)
        for place, sass in enumerate(listing)
    )
    launch = replace(run_of_program("hec-linearprobing").launch, table=InstructionTable(tuple(rows)))
    assert ("atomics" in by_fix(Run(launch))) == can_combine


def test_a_thread_that_loads_less_for_the_same_arithmetic_keeps_it_in_registers():
    pair = Pair(run_of("erasure_parity.none", "code"), run_of("erasure_parity.reuse", "code"))
    assert changes_of(pair)[0].fix == "keep-in-registers"


def test_the_retries_of_an_atomic_are_no_running_value():
    once = ["S2R R2, SR_TID.X", "STS [R2], RZ"]
    loop = ["LDS R4, [R2]", "FADD R5, R4, R8", "ATOMS.CAST.SPIN R5, [R2], R4, R5", "ISETP.NE.AND P0, PT, R5, 0x1, PT"]
    rows = [(sass, 1, 32) for sass in once] + [(sass, 4, 128) for sass in loop]
    rows += [("@P0 BRA 0x20", 4, 96), ("EXIT", 1, 32)]
    table = InstructionTable(
        tuple(
            Instruction(16 * place, sass, executed=warps, active_threads=32 * warps, threads=threads)
            for place, (sass, warps, threads) in enumerate(rows)
        )
    )
    code = read_code(ncuinsight.Launch("kernel", {}, block=(32, 1, 1), table=table))
    assert [access.repeats for access in code.accesses if access.operation == "load"] == ["stored"]
    assert list_round_trips(code) == []


def test_a_loop_with_many_coalesced_loads_in_flight_is_not_told_to_widen_them():
    assert wider_loads.find(run_of("band_energy.atomics", "code")) is None
    assert wider_loads.find(run_of("inner_product.none", "code")) is not None


def test_a_tail_is_not_ruled_out_where_some_sms_get_a_block_more():
    (kernel,) = ncuinsight.analyze(load("hec-aidw.none")).results.kernels
    ruled_out = [entry.rule for entry in kernel.checks.ruled_out]
    assert ruled_out and "tail-effect" not in ruled_out


@pytest.mark.parametrize("name", ["brick_forces.none", "bond_yields.fast-math"])
def test_code_that_calls_the_fast_functions_is_not_told_to(name):
    assert "fast-math" not in paying(run_of(name, "code"))


def test_a_line_with_a_fast_function_is_no_slow_math():
    rows = by_fix(run_of("heston_paths.none", "code"))["fast-math"].locations
    assert rows
    assert all("sqrtf(" in row.source_text for row in rows)


@pytest.mark.parametrize("view", ["code", "raw"])
def test_wider_loads_do_not_shorten_a_tiles_many_passes(view):
    assert "wider-loads" not in paying(run_of("bitonic.none", view))
