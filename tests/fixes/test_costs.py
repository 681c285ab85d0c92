"""What an edit takes along, or leaves behind, beyond the flaw that it removes."""

import pytest

from benchmarks.fixes.launches import load_launch
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import matrix_pct, multiplies_matrices
from tests.fixes.runs import STEPS, altered, by_fix, paying, run_of
from tests.ladders.rungs import launch_of
from tests.paths import ROOT

FOLLOWED = ROOT / "benchmarks" / "followed"


def sample(name):
    return Run(launch_of(name))


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        pytest.param("softmax.fast-math", "barriers", id="two rolled reductions"),
        pytest.param("running_totals.none", "barriers", id="an unrolled scan"),
        pytest.param("binomial_tree.none", "barriers", id="a loop that is no tree"),
        pytest.param("select_hits.none", "atomics", id="few updates in a block to combine"),
        pytest.param("select_hits.atomics", "wider-loads", id="an atomic a block follows the grid"),
        pytest.param("julia.none", "block-size", id="empty lanes on the special-function pipe"),
        pytest.param("brighten.none", "block-size", id="blocks that queue to start"),
        pytest.param("pair_distances.none", "reuse", id="a tile that is read in vectors"),
        pytest.param("hash_join.none", "debug-build", id="a debug build's stack fills L2"),
        pytest.param("column_diffusion.none", "local-memory", id="a local array beside uncoalesced accesses"),
        pytest.param("move_to_front.none", "local-memory", id="a queue that no counter shows, and no atomics"),
        pytest.param("backprojection.none", "fast-math", id="the polynomials of sincosf"),
        pytest.param("credit_losses.more-blocks", "precision", id="the polynomials of double functions"),
        pytest.param("credit_losses.precision", "more-blocks", id="idle SMs whose waits are no queues"),
        pytest.param("feature_covariance.more-blocks", "tensor-cores", id="a tile read for every multiply-add"),
        pytest.param("brick_forces.none", "divergence", id="few idle threads, which all get work"),
        pytest.param("nearest_neighbours.none", "barriers", id="small tiles"),
        pytest.param("record_hashes.none", "fewer-warps", id="more walked rows than L1 has lines"),
        pytest.param("tree_likelihood.none", "reuse", id="a first tile, though the registers are full"),
        pytest.param("read_pileup.atomics", "coalesce", id="one load in flight behind a full L2"),
    ],
)
def test_the_gain_is_found_and_is_near_the_measurement(name, fix):
    (step,) = (step for step in STEPS if (step["before"], step["fix"]) == (name, fix))
    gain = by_fix(run_of(name))[fix]
    assert gain.pays
    assert 1 / 1.6 < gain.speedup / step["speedup"] < 1.6


def test_each_block_still_updates_each_of_its_bins():
    before, after = (load_launch(FOLLOWED, f"regional_sales.{side}") for side in ("before", "after"))
    gain = by_fix(Run(before))["atomics"]
    assert gain.estimate.low <= before["duration_ns"] / after["duration_ns"] <= gain.estimate.high


def test_the_barrier_after_loading_a_tile_is_no_tree():
    assert "barriers" not in paying(sample("transpose_versions.v2"))


def test_constants_on_the_tensor_pipe_are_no_matrix_work():
    walk, product = run_of("photon_walk.none").launch, run_of("half_gemm.tensor-cores").launch
    assert walk["pipe_tensor_pct"] > product["pipe_tensor_pct"]
    assert (matrix_pct(walk), matrix_pct(product)) == (0, product["pipe_tensor_pct"])


def test_the_tensor_pipe_counts_where_no_counter_tells_its_work_apart():
    run = run_of("photon_walk.none")
    assert multiplies_matrices(altered(run, without=["pipe_matrix_pct"]).launch)
    assert multiplies_matrices(altered(run, pipe_matrix_fp64_pct=8.0).launch)


def test_a_scalar_product_is_offered_tensor_cores_though_constants_use_their_pipe():
    assert paying(altered(run_of("half_gemm.bank-conflicts"), pipe_tensor_pct=3.0))[0] == "tensor-cores"


def test_tf32_in_triton_may_gain_nothing():
    (step,) = (step for step in STEPS if step["before"] == "triton_linear.less-shared-memory")
    gain = by_fix(run_of(step["before"]))["tensor-cores"]
    assert gain.estimate.low <= step["speedup"] < 1
    assert gain.confidence == "possible"


@pytest.mark.parametrize("name", ["bitonic.barriers", "block_dct.none", "transpose.none", "triton_matmul.none"])
def test_steps_that_keep_every_element_are_no_tree(name):
    assert "tree" not in {gain.flaw.form for gain in by_fix(run_of(name)).values()}


@pytest.mark.parametrize("name", ["running_totals.none", "softmax.none"])
def test_more_elements_a_thread_are_credited_with_fewer_trees_only_where_the_output_shrinks(name):
    assert paying(run_of(name))[0] == "barriers"


def test_a_tree_is_not_assumed_without_the_counts_of_shared_accesses():
    run = sample("reduction_versions.v2")
    assert by_fix(run)["barriers"].flaw.form == "tree"
    assert "tree" not in {gain.flaw.form for gain in by_fix(altered(run, without=["shared_stores"])).values()}


@pytest.mark.parametrize("name", ["viterbi_decode.none", "read_pileup.none"])
def test_coalescing_does_not_relieve_an_l2_that_other_traffic_fills(name):
    assert by_fix(run_of(name))["coalesce"].costs_nothing


def test_a_filter_on_one_tile_is_no_matrix_product():
    assert "tensor-cores" not in by_fix(run_of("optical_flow.reuse"))


def test_a_reports_opcodes_tell_byte_products_from_other_integer_multiplications():
    run = run_of("quantised_conv.bank-conflicts")
    assert by_fix(altered(run, byte_products=0.7 * run["instructions"]))["tensor-cores"].flaw.form == "int8"
    assert "tensor-cores" not in by_fix(altered(run, byte_products=0.0))


def test_a_reports_opcodes_keep_a_sine_that_has_no_special_function():
    run = run_of("spectrogram.bank-conflicts")
    counts = {"special_functions": 0.0, "approximations": 0.0, "integer_divisions": 0.0}
    assert "fast-math" in paying(altered(run, **counts, range_reductions=0.014 * run["instructions"]))
    assert "fast-math" not in paying(altered(run, **counts, range_reductions=0.0))


def test_streams_beside_a_cached_gather_are_no_walked_rows():
    assert "rows" not in {gain.flaw.form for gain in by_fix(run_of("sparse_rows.divergence")).values()}


@pytest.mark.parametrize(
    ("name", "fix", "counter"),
    [
        ("hash_join.none", "debug-build", "local_load_hit_sectors"),
        ("hash_join.none", "debug-build", "l2_to_l1_bytes"),
        ("read_pileup.none", "coalesce", "global_reduction_sectors"),
    ],
)
def test_a_counter_that_is_absent_does_not_raise_a_gain(name, fix, counter):
    run = run_of(name)
    assert by_fix(altered(run, without=[counter]))[fix].speedup < 1.1 * by_fix(run)[fix].speedup


@pytest.mark.parametrize(
    ("name", "fix", "counter"),
    [
        ("orientation_bins.none", "local-memory", "local_load_hit_sectors"),
        ("move_to_front.none", "local-memory", "global_store_sectors"),
        ("move_to_front.none", "coalesce", "local_store_sectors"),
        ("read_pileup.none", "coalesce", "l1_to_l2_bytes"),
    ],
)
def test_a_gain_in_traffic_that_is_counted_in_part_promises_nothing(name, fix, counter):
    gain = by_fix(altered(run_of(name), without=[counter]))[fix]
    assert gain.confidence == "possible" and gain.estimate is None and counter in gain.missing


def test_two_atomics_for_each_warp_are_no_loop():
    assert "atomics" not in paying(run_of("deposit_charge.atomics+precision"))
