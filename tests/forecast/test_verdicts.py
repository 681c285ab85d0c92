"""Each mechanism and verdict, on a real launch that shows it."""

import pytest
from msgspec.structs import replace

from ncuinsight.explain.kernel import SHAPE_KEYS
from ncuinsight.explain.limits import limit_text
from ncuinsight.loaders import load
from ncuinsight.model.profile import Capture, Launch
from ncuinsight.render.forecast import risk
from ncuinsight.render.labels import in_flight
from tests.figures import figures_in
from tests.forecast.sweeps import forecast, judged, lab, measured, ordinary, point_for, unit_loads
from tests.paths import FIXTURES, SHARED, needs_shared


def changed(launch, **metrics):
    return replace(
        launch, metrics={key: value for key, value in {**launch.metrics, **metrics}.items() if value is not None}
    )


@pytest.mark.parametrize(
    ("family", "index", "view", "verdict", "quoted"),
    [
        ("chase", 0, "raw", "will-help", "96.9%"),  # of the stalls are on memory
        ("copy_scalar", 0, "basic", "will-help", "17%"),  # of DRAM's peak
        ("triad", 5, "raw", "at-maximum", "64"),
        ("block_size", 0, "raw", "at-maximum", "32"),
        ("triton_tuning", 0, "raw", "low-by-design", "6.25%"),
    ],
)
def test_the_verdict_quotes_its_figure(family, index, view, verdict, quoted):
    kernel = judged(lab(family, view)[index])
    assert kernel.forecast.verdict == verdict
    assert quoted in figures_in(kernel.verdict_reason)


@pytest.mark.parametrize(
    ("family", "index", "view", "kind", "unit", "quoted"),
    [
        ("strided", 0, "details", "unit", "dram", "92%"),
        ("bank_conflict", 1, "raw", "unit", "shared", "98%"),
        ("fma_chain", 2, "raw", "unit", "issue", "51%"),
        ("atomics", 0, "raw", "unit", "atomic", "33%"),
        ("atomics", 0, "basic", "hot-spot", None, "64"),
        ("launch_rate", 0, "raw", "launch-rate", None, "1.21"),
        ("imbalance", 0, "basic", "stragglers", None, "77%"),
        ("small_grid", 0, "basic", "grid", None, "1"),
    ],
)
def test_a_verdict_against_more_warps_names_the_obstacle(family, index, view, kind, unit, quoted):
    launch = lab(family, view)[index]
    found = forecast(launch)
    assert (found.verdict, found.obstacle.kind, found.obstacle.unit) == ("wont-help", kind, unit)
    assert quoted in figures_in(judged(launch).verdict_reason)


@pytest.mark.parametrize(("index", "cache", "kib", "reads"), [(2, "l1", 40, 38), (1, "l2", 64, 16)])
def test_a_verdict_of_harm_names_the_cache_that_overflows(index, cache, kib, reads):
    launch = lab(f"{cache}_reuse")[index]
    found = forecast(launch)
    overflow = found.obstacle.overflow
    assert (found.verdict, overflow.cache) == ("may-hurt", cache)
    assert (overflow.footprint_bytes / 1024, overflow.reads) == pytest.approx((kib, reads), rel=0.05)
    assert cache.upper() in judged(launch).verdict_reason


def test_a_gain_comes_only_with_one_wave_fewer():
    three, four, five, six = lab("tail")[1:]
    result = forecast(three)
    assert point_for(result, four).speedup == pytest.approx(1, abs=0.05)
    waves = {point.step: point.estimate.next_limit.waves for point in forecast(three).points}
    assert waves[point_for(result, five).step] == 2
    assert result.best.step == point_for(result, six).step
    assert result.best.speedup == pytest.approx(measured(three, six), rel=0.05)


def test_reuse_that_outgrows_l2_is_forecast_as_a_slowdown():
    sweep = lab("l2_reuse")
    point = point_for(forecast(sweep[0]), sweep[-1])
    assert point.speedup == pytest.approx(measured(sweep[0], sweep[-1]), rel=0.15)
    assert "L2" in limit_text(point.estimate.next_limit)
    assert "L2" in risk(point, judged(sweep[0]))


def test_fewer_warps_are_forecast_too():
    sweep = lab("chase")
    point = point_for(forecast(sweep[-1]), sweep[1])
    assert point.speedup == pytest.approx(measured(sweep[-1], sweep[1]), rel=0.1)
    assert risk(point, judged(sweep[-1])) is None


def test_the_best_point_counts_the_cost_of_its_register_cut():
    result = forecast(lab("spill_wins")[0])
    ideal = {point.warps_per_sm: point.speedup for point in result.points}
    caps = [entry for entry in result.ways if entry.fix == "register-cap"]
    assert all(entry.speedup < ideal[entry.warps_per_sm] for entry in caps)
    assert 1.1 < result.best.speedup <= max(entry.speedup for entry in result.ways)
    assert {"79", "32"} <= figures_in(
        risk(result.points[-1], judged(lab("spill_wins")[0]))
    )  # the registers now, and under that cap


def test_a_larger_carve_out_is_priced_in_l1():
    launch = lab("carve_out")[0]
    assert forecast(launch).points[-1].costs.l1_bytes == (192 * 1024, 28 * 1024)
    assert {"192", "28"} <= figures_in(risk(forecast(launch).points[-1], judged(launch)))


@pytest.mark.parametrize(("index", "threads"), [(0, 256), (3, 1024)])
def test_bytes_in_flight_match_a_kernel_with_one_four_byte_load_per_thread(index, threads):
    flight = judged(lab("copy_scalar")[index]).in_flight
    assert flight.current == pytest.approx(4 * threads, rel=0.25)
    assert flight.needed > 4 * 2048  # so full occupancy cannot fill DRAM, as its sweep shows
    assert in_flight(judged(lab("copy_scalar")[index]))


def test_wide_loads_have_enough_in_flight_and_arithmetic_needs_none():
    flight = judged(lab("copy_ilp")[1]).in_flight
    assert flight.current >= flight.needed
    assert judged(lab("fma_chain")[0]).in_flight is None


@pytest.mark.slow
@pytest.mark.parametrize("view", ["raw", "basic"])
def test_the_transformers_tuned_kernels_are_promised_nothing(view):
    path = FIXTURES / f"transformer.{view}.csv.xz"
    tuned = [launch for launch in load(path).launches if launch.kernel.startswith(("nvjet", "cudnn_generated"))]
    assert len(tuned) >= 13
    for launch in tuned:
        result = forecast(launch)
        assert result.verdict == "low-by-design"
        assert all(point.speedup <= 1 for point in result.points)


@pytest.mark.parametrize(
    ("metrics", "design"),
    [
        ({"cluster_size": 2}, "cluster"),
        ({"registers_per_thread": 168, "barrier_count": 8}, "warp-specialised"),
        ({"registers_per_thread": 168, "grid_size": 132}, "persistent"),
    ],
)
def test_a_users_kernel_can_be_low_by_design_but_not_through_shared_memory_alone(metrics, design):
    launch = lab("copy_scalar")[0]
    assert launch["dynamic_shared_bytes"] > 60_000
    assert forecast(launch).verdict == "will-help"
    found = forecast(changed(launch, **metrics))
    assert (found.verdict, found.design) == ("low-by-design", design)


def test_a_kernel_can_be_low_by_design_where_the_file_does_not_show_what_limits_it():
    launch = lab("triton_tuning")[0]
    kernel = judged(changed(launch, **{key: None for key in launch.metrics if "shared" in key}))
    assert (kernel.forecast.verdict, kernel.occupancy.limiters) == ("low-by-design", ())
    assert "6.25%" in figures_in(kernel.verdict_reason)


def test_another_gpu_gets_a_caveat_and_a_wider_range():
    launch = lab("chase")[0]
    hopper, other = judged(launch), judged(replace(launch, compute_capability=(10, 0)))
    assert hopper.caveats == ()
    assert "Blackwell" in other.caveats[0]
    assert other.forecast.confidence == "possible"
    assert other.forecast.points[-1].estimate.low < hopper.forecast.points[-1].estimate.low


def test_coarse_warm_and_fitted_launches_get_caveats():
    launch = lab("chase")[0]
    assert "--set=full" in judged(lab("chase", "basic")[0]).caveats[0]
    warm, fitted = replace(launch, capture=Capture(cache_control="none")), changed(launch, grid_size=132)
    assert [len(judged(one).caveats) for one in (launch, warm, fitted)] == [0, 1, 1]
    assert judged(warm).caveats != judged(fitted).caveats


def test_too_few_figures_give_no_points_and_say_what_is_missing():
    kernel = judged(changed(lab("chase", "basic")[0], compute_throughput_pct=None))
    assert (kernel.forecast.verdict, kernel.forecast.points) == ("unknown", ())
    assert "compute throughput" in kernel.verdict_reason
    assert forecast(Launch("kernel", {})).verdict == "unknown"
    assert forecast(replace(lab("triad")[4], kind="range")).verdict == "unknown"


def test_a_full_unit_settles_the_verdict_without_a_curve():
    result = forecast(Launch("kernel", {"dram_throughput_pct": 90.0}))
    assert (result.verdict, result.points) == ("wont-help", ())


def test_loads_are_over_the_whole_kernel():
    launch = lab("small_grid")[0]
    l1 = next(unit for unit in unit_loads(launch) if unit.unit == "l1")
    assert l1.load_pct == pytest.approx(0.7 * launch["l1_throughput_pct"], rel=0.02)


@pytest.mark.parametrize("kernel", ["scatter_update", "hash_probe"])
def test_scattered_access_meets_its_dram_roof_far_below_the_peak(kernel):
    *_, before, last = ordinary(kernel)
    fullest = unit_loads(last)[0]
    assert measured(before, last) < 1.05
    assert (fullest.unit, fullest.load_pct < 65, fullest.fullness > 0.85) == ("dram", True, True)


@pytest.mark.slow
@needs_shared
def test_other_peoples_exports_never_get_a_sure_promise_from_an_untested_gpu():
    usable = [
        launch
        for launch in load(SHARED / "public").launches
        if launch.metrics.keys() - SHAPE_KEYS and not launch.failed
    ]
    launches = [launch for launch in usable if launch.compute_capability != (9, 0)]
    promises = [result for launch in launches if (result := judged(launch)).forecast.verdict == "will-help"]
    assert promises
    assert all(result.forecast.confidence == "possible" and "Hopper" in result.caveats[0] for result in promises)
