"""The gates never pass a regression, however its capture is damaged, and always pass a rerun."""

import random
from functools import cache

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.gate import decide
from ncuinsight.analysis.ledger import Ledger
from ncuinsight.analysis.pairing import pair_up
from ncuinsight.analysis.pairing.matching import is_one_configuration
from ncuinsight.analysis.repeats import group_repeats
from ncuinsight.analysis.reruns import pool_reruns
from ncuinsight.analysis.selection import select
from ncuinsight.analysis.totals import add_up
from ncuinsight.errors import InputError
from tests.applications.captures import INDUCTOR, TRANSFORMER, edited, launches_of, profile_of, slowed, write_export

KEPT = (
    *("duration_ns", "elapsed_cycles", "sm_clock_hz", "compute_throughput_pct", "dram_throughput_pct"),
    *("grid_size", "block_size", "registers_per_thread"),
)
CRASH = b"==ERROR== The application returned an error code (139).\n"


@cache
def slim(path):
    return [replace(one, metrics={key: one[key] for key in KEPT}) for one in launches_of(path)]


@cache
def real_noise():
    """For each kernel that was captured twice unchanged: its time, and the ratios of its two times and clocks."""
    found = []
    for sides in (INDUCTOR, TRANSFORMER):
        for old, new in pair_up(*(group_repeats(launches_of(side)) for side in sides)).matches:
            time, clock = (new.run[key] / old.run[key] for key in ("duration_ns", "sm_clock_hz"))
            edited_too = "avg_pool2d_silu" in old.name or "multi_tensor" in old.name  # their inputs changed
            if old.name == new.name and is_one_configuration((old, new)) and not edited_too:
                found.append((old.run["duration_ns"], time, clock))
    return found


@cache
def noise_near(duration_ns):
    return sorted(real_noise(), key=lambda found: max(found[0] / duration_ns, duration_ns / found[0]))[:8]


def recapture(launches, chance):
    """Give each launch the difference, either way round, that a real one of about its length showed."""
    again = []
    for launch in launches:
        length_ns, time, clock = chance.choice(noise_near(round(launch["duration_ns"], -2)))
        sign = chance.choice([1, -1])
        factor = 1 + sign * (time - 1) * min(1, length_ns / launch["duration_ns"])
        again.append(edited(slowed(launch, factor), sm_clock_hz=launch["sm_clock_hz"] * clock**sign))
    return again


def judge(before, after, kernel_pct=10, total_pct=5):
    """The gates' verdict, without the cost of explaining each kernel."""
    sides = [pool_reruns(select(profile, None)) for profile in (before, after)]
    old, new = (side.groups for side in sides)
    return decide(add_up(Ledger(old, new, pair_up(old, new)), sides, 0), kernel_pct, total_pct)


@pytest.mark.slow
def test_two_hundred_reruns_with_real_noise_pass():
    assert len(real_noise()) > 70
    assert max(abs(time - 1) for _, time, _ in real_noise()) > 0.08
    for seed in range(200):
        chance = random.Random(seed)
        step = slim(chance.choice([INDUCTOR[0], TRANSFORMER[1]]))
        before, after = [step], [recapture(step, chance) for _ in range(chance.choice([1, 1, 3]))]
        gate = judge(*(profile_of(*runs) for runs in chance.sample([before, after], 2)), chance.choice([5, 10]), 2)
        assert gate.verdict == "pass", (seed, gate)


def regress(chance):
    """Give a before, and an after that takes over 5% longer in all and over 10% in some kernel."""
    before = slim(INDUCTOR[0])
    if chance.random() < 0.4:
        return before, slim(INDUCTOR[1])
    culprit = chance.choice([one for one in before if one["duration_ns"] > 100_000])
    factor, others = chance.choice([(3, 1), (1.3, 1.06), (1.15, 1.15)])
    return before, [slowed(one, factor if one.index == culprit.index else others) for one in recapture(before, chance)]


def rename(launches, chance):
    names = chance.sample(sorted({one.kernel for one in launches}), chance.choice([1, 5, 30]))
    new = {name: chance.choice([f"op{place}x(float *)", f"v2_{name}"]) for place, name in enumerate(names)}
    return [edited(one, new.get(one.kernel)) for one in launches]


def overclock(launches, chance):
    factor = chance.uniform(1.02, 1.6)
    return [
        edited(one, duration_ns=one["duration_ns"] / factor, sm_clock_hz=one["sm_clock_hz"] * factor)
        for one in launches
    ]


def damage_files(files, kinds, chance):
    file = chance.choice(files)
    content = file.read_bytes()
    if "cut" in kinds:
        content = content[: chance.randrange(len(content))]
    if "stopped" in kinds or "crashed" in kinds:
        lines = content.splitlines(keepends=True)
        content = CRASH * ("crashed" in kinds) + b"".join(lines[: chance.randrange(len(lines) + 1)])
    file.write_bytes(b"" if "emptied" in kinds else content)
    if "lost" in kinds and len(files) > 1:
        file.unlink()


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(120)])
def test_a_damaged_capture_of_a_regression_never_passes(tmp_path, seeds):
    verdicts = []
    for seed in seeds:
        chance = random.Random(seed)
        before, after = regress(chance)
        kinds = ["cut", "stopped", "crashed", "emptied", "lost", "renamed", "clock", "noisy"]
        kinds = chance.sample(kinds, chance.randint(1, 3))
        if "renamed" in kinds:
            after = rename(after, chance)
        if "clock" in kinds:
            after = overclock(after, chance)
        if "noisy" in kinds:
            factor = chance.uniform(1, 3)
            runs = [after, [slowed(one, factor) for one in after]]
        else:
            runs = chance.choice([[after], [after[:20], after[20:]]])
        folder = tmp_path / str(seed)
        damage_files([write_export(folder / f"run{at}.csv", run) for at, run in enumerate(runs)], kinds, chance)
        try:
            sides = profile_of(before), ncuinsight.load(folder)
            verdicts.append(judge(*sides, *chance.choice([(10, 5), (None, 5), (10, None)])).verdict)
        except InputError:
            continue
        assert verdicts[-1] != "pass", (seed, kinds)
    assert min(map(verdicts.count, ("fail", "cannot-tell"))) > len(seeds) / 5
