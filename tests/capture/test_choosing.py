"""Which launches a capture chooses."""

import re
from collections import Counter
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.capture.choosing import choose_launches
from tests.paths import FIXTURES


@cache
def surveyed():
    return ncuinsight.load(FIXTURES / "capture" / "plate.zip").launches[4]


def survey_of(launches):
    return [
        replace(surveyed(), kernel=name, mangled=name, index=index, grid=(grid, 1, 1), metrics={"duration_ns": time})
        for index, (name, grid, time) in enumerate(launches)
    ]


def matched(survey, choice):
    """What ncu's --kernel-id does, as seen on a GPU: it numbers the launches of each name."""
    names, numbers = choice.kernel_id.removeprefix("::regex:").split(":")
    seen, found = Counter(), []
    for launch in survey:
        seen[launch.mangled] += 1
        if re.search(names, launch.mangled) and re.search(numbers, str(seen[launch.mangled])):
            found.append(launch)
    return found


def test_a_slow_first_launch_and_a_negligible_kernel_are_not_captured():
    survey = survey_of([("solve", 8, 140e3), *[("solve", 8, 100e3), ("tick", 1, 1e3)] * 12])
    assert [(one.kernel, one["duration_ns"]) for one in matched(survey, choose_launches(survey, 5))] == [("solve", 1e5)]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "ab", "b|c", "d:e"]), st.integers(1, 3), st.sampled_from([2e3, 5e4, 9e5])),
        min_size=1,
        max_size=40,
    ),
    st.integers(1, 4),
)
def test_the_filter_finds_each_chosen_kernel_within_the_count(launches, top):
    survey = survey_of(launches)
    choice = choose_launches(survey, top)
    found = {launch.index for launch in matched(survey, choice)}
    assert len(found) == choice.launches <= 2 * top
    assert all(found & {launch.index for launch in group.launches} for group in choice.groups)
    assert choice.groups[0].total_ns == max(group.total_ns for group in choice.groups)
