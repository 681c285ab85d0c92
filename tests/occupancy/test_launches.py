"""Occupancy of loaded launches: every real capture, and inputs that leave most figures out."""

import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from ncuinsight.gpu.architectures import ARCHITECTURES, KIB, architecture_of
from ncuinsight.gpu.occupancy import curves_of, headroom_of, l1_bytes, occupancy_of, steps_of
from ncuinsight.loaders import load
from ncuinsight.model.catalogue import launch as launch_catalogue
from ncuinsight.model.occupancy import Needs, SharedOption
from ncuinsight.model.profile import Launch
from tests.paths import FIXTURES

LIMITS = {"registers": "block_limit_registers", "shared-memory": "block_limit_shared", "warps": "block_limit_warps"}


def launch_with(version=None, **metrics):
    return Launch("kernel", metrics, compute_capability=version)


def without(launch, *prefixes):
    return replace(launch, metrics={k: v for k, v in launch.metrics.items() if not k.startswith(prefixes)})


def only_launch(name):
    (launch,) = load(FIXTURES / name).launches
    return launch


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Each file alone: together, the three forms of one capture would count once."""
    folder = tmp_path_factory.mktemp("lab")
    with tarfile.open(FIXTURES / "lab" / "exports.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return [launch for path in sorted(folder.glob("*.csv")) for launch in load(path).launches]


@pytest.fixture(scope="module")
def transformer():
    return load([FIXTURES / "transformer.raw.csv.xz", FIXTURES / "transformer.basic.csv.xz"]).launches


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count"), [("lab", 3 * 174), ("transformer", 58 + 395)])
def test_resources_alone_give_what_the_profiler_reported(request, name, count):
    launches = request.getfixturevalue(name)
    assert len(launches) >= count
    for launch in launches:
        computed = occupancy_of(without(launch, "block_limit_", "theoretical_"))
        assert computed.warps_per_sm == launch["theoretical_warps_per_sm"], launch.source
        assert {name: computed.limits[name] for name in LIMITS} == {name: launch[key] for name, key in LIMITS.items()}
        assert occupancy_of(launch).blocks_per_sm == computed.blocks_per_sm


@pytest.mark.slow
def test_rounded_pages_give_the_same_steps_as_the_raw_one(lab):
    raw = {(launch.source, launch.index): launch for launch in lab if ".raw." in launch.source}
    basic = [launch for launch in lab if ".basic." in launch.source]
    assert len(basic) == len(raw) > 0
    for launch in basic:
        exact = raw[launch.source.replace(".basic.", ".raw."), launch.index]
        assert (steps_of(launch), l1_bytes(launch)) == (steps_of(exact), l1_bytes(exact))


@pytest.mark.slow
def test_every_real_launch_has_curves_through_its_own_point(lab, transformer):
    for launch in (*lab, *transformer):
        pct = occupancy_of(launch).theoretical_pct
        assert [curve.here[1] for curve in curves_of(launch)] == [pct] * 3, launch.source


def test_an_unknown_gpu_is_worked_out_from_its_attributes():
    known = only_launch("spill_bounds2.raw.csv")
    newer = replace(without(known, "block_limit_", "theoretical_"), compute_capability=(14, 0))
    assert architecture_of(newer).name == "CC 14.0"
    assert occupancy_of(newer).warps_per_sm == known["theoretical_warps_per_sm"]
    assert [step.max_registers for step in steps_of(newer)] == [step.max_registers for step in steps_of(known)]
    assert l1_bytes(newer) is None


def test_block_limits_serve_with_no_compute_capability():
    known = only_launch("spill_bounds2.details.txt")
    old = replace(known, compute_capability=None)
    assert architecture_of(old).family is None  # 64 warps in 32 blocks fits many
    assert occupancy_of(old) == occupancy_of(known)
    assert steps_of(old)[-1].needs == Needs(max_registers=32)


def test_the_sms_limits_identify_fermi():
    before, after = (only_launch(f"cases/visual_profiler_{side}.txt") for side in ("before", "after"))
    assert (architecture_of(before).name, architecture_of(before).ncu_can_profile) == ("Fermi", False)
    assert [occupancy_of(launch).blocks_per_sm for launch in (before, after)] == [3, 4]
    assert occupancy_of(before).limiters == ("registers",)
    assert steps_of(before)[3].needs == Needs(max_registers=32)


@pytest.mark.parametrize(
    ("product", "version"),
    [
        ("Tesla K40c", (3, 5)),
        ("GeForce GTX TITAN Black", (3, 5)),
        ("GeForce GTX TITAN X", (5, 2)),
        ("TITAN X (Pascal)", (6, 1)),
        ("GeForce GTX 1070", (6, 1)),
        ("Tesla V100-SXM2-16GB", (7, 0)),
        ("NVIDIA H100 80GB HBM3", (9, 0)),
        ("GeForce GTX 860M", None),
        ("NVIDIA RTX A1000", None),
        ("A100 and H100", None),
    ],
)
def test_a_products_name_stands_in_for_its_compute_capability(product, version):
    assert architecture_of(Launch("kernel", {}, device=product)) == ARCHITECTURES.get(version)


def test_a_stated_occupancy_is_enough():
    launches = load(FIXTURES / "cases" / "larger_block.csv").launches
    assert [occupancy_of(launch).blocks_per_sm for launch in launches] == [8, 4]
    assert curves_of(launches[0]) == ()


def test_shared_memory_that_is_left_out_is_marked_unknown():
    found = [occupancy_of(launch) for launch in load(FIXTURES / "cases" / "fewer_registers.csv").launches]
    assert [(each.warps_per_sm, each.unknown) for each in found] == [(16, ("shared-memory",)), (24, ("shared-memory",))]


def test_a_stated_occupancy_that_the_resources_do_not_explain_names_no_limiter():
    launch = launch_with((8, 0), block_size=256, registers_per_thread=32, theoretical_occupancy_pct=25)
    assert (occupancy_of(launch).blocks_per_sm, occupancy_of(launch).limiters) == (2, ())
    assert steps_of(launch)[2].needs == Needs(shared_options=(SharedOption(54_912),))
    assert curves_of(launch) == ()


def test_an_old_shared_limit_is_for_the_largest_carve_out():
    figures = {"block_size": 128, "registers_per_thread": 128, "static_shared_bytes": 8190, "carve_out_bytes": 65540}
    launch = launch_with((8, 0), **figures, block_limit_shared=18)
    assert steps_of(launch)[15].needs == Needs(max_registers=32)
    assert l1_bytes(launch) == 128 * KIB


def test_a_launch_whose_figures_change_is_not_given_its_earlier_occupancy():
    launch = launch_with((9, 0), block_size=256, registers_per_thread=32)
    assert occupancy_of(launch) is occupancy_of(replace(launch, kernel="another"))
    launch.metrics["registers_per_thread"] = 64
    assert occupancy_of(launch).blocks_per_sm == 4


def test_the_drivers_own_shared_memory_is_no_limiter():
    launch = launch_with((9, 0), block_size=256, registers_per_thread=32, static_shared_bytes=0, carve_out_bytes=8192)
    assert occupancy_of(launch).limiters == ("registers", "warps")


@pytest.mark.parametrize(
    "launch",
    [
        launch_with((9, 0), block_size=256),
        launch_with((9, 0), block_size=256, achieved_occupancy_pct=48),
        launch_with((9, 0), registers_per_thread=32),
        launch_with((9, 0), block_size=2048, registers_per_thread=32),
        launch_with((9, 0), block_size=1024, registers_per_thread=128),
        launch_with((9, 0), block_size=256, registers_per_thread=32, theoretical_occupancy_pct=30),
        launch_with((14, 0), block_size=256, registers_per_thread=32),
        launch_with(None, block_size=256, registers_per_thread=32),
        replace(launch_with((9, 0), block_size=256, registers_per_thread=32), kind="range"),
    ],
)
def test_what_cannot_be_known_is_not_guessed(launch):
    assert (occupancy_of(launch), steps_of(launch), headroom_of(launch), curves_of(launch)) == (None, (), None, ())


@pytest.mark.slow
@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from([None, (14, 0), *ARCHITECTURES]),
    st.dictionaries(
        st.sampled_from([metric.key for metric in launch_catalogue.METRICS]),
        st.sampled_from([-1, 0, 0.3, 1, 2, 8, 25, 32, 50, 64, 256, 1020, 65536, 1e12]),
        min_size=8,
    ),
)
def test_nonsense_figures_give_a_consistent_answer_or_none(version, metrics):
    launch = launch_with(version, **{"block_size": 128, "registers_per_thread": 40, **metrics})
    occupancy, steps = occupancy_of(launch), steps_of(launch)
    headroom_of(launch), curves_of(launch), l1_bytes(launch)
    if occupancy is None:
        assert steps == ()
    else:
        assert 0 < occupancy.theoretical_pct <= 100
        assert steps[occupancy.blocks_per_sm - 1].needs == Needs()
