"""A sweep gives one point to use, and the cause of the two runs that it names."""

import pytest
from msgspec.structs import replace

import ncuinsight
from tests.paths import FIXTURES


@pytest.fixture(scope="module")
def profile():
    """Runs of one kernel at 4, 8, 16, 32, 48 and 64 warps per SM."""
    return ncuinsight.load(FIXTURES / "l1_reuse_sweep.raw.csv")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("times_us", "choice", "compared"),
    [
        ((600, 360, 353, 371, 428, 663), 16, (16, 64)),  # 8 warps come within 5%, but are not the fastest
        ((600, 400, 353, 352, 350, 351), 16, (16, 64)),  # level from 16 on
        ((900, 700, 600, 500, 400, 300), 64, (4, 64)),
        ((900, 305, 600, 500, 400, 300), 64, (4, 64)),  # near the best once, but not level from there
        ((300, 400, 500, 600, 900, 700), 4, (4, 48)),
    ],
)
def test_the_choice_is_one_end_of_the_pair_that_is_explained(profile, times_us, choice, compared):
    launches = tuple(
        replace(launch, metrics={**launch.metrics, "duration_ns": 1000.0 * time})
        for launch, time in zip(profile.launches, times_us, strict=True)
    )
    report = ncuinsight.analyze(replace(profile, launches=launches))
    (sweep,) = report.results.sweeps
    ends = (sweep.explained.before, sweep.explained.after)
    assert sweep.choice.warps_per_sm == report.to_dict()["sweeps"][0]["choice"]["warps_per_sm"] == choice
    assert tuple(end.occupancy.warps_per_sm for end in ends) == compared
    assert {end.launch["duration_ns"] for end in ends} <= {figure.value for figure in sweep.answer.proof}
