"""`compare` on two rungs of a ladder. The rows of disputed.tsv are pairs that it once got wrong."""

import csv
import re

import pytest

from benchmarks.ladders.score import FIELD
from tests.ladders.rungs import compared, launch_of

with (FIELD / "disputed.tsv").open(newline="") as file:
    DISPUTED = [(row["ladder"], row["before"], row["after"]) for row in csv.DictReader(file, delimiter="\t")]


def disputed(pattern):
    return pytest.mark.parametrize("row", [row for row in DISPUTED if re.search(pattern, row[0])], ids=" ".join)


def rules_of(comparison):
    return [cause["rule"] for cause in comparison["causes"]]


def evidence_of(cause):
    return {entry["metric"]: entry for entry in cause["evidence"]}


def test_every_disputed_row_has_a_test_below():
    assert all(re.search("-block$|^sw4ck|^zmddft|^rushlarsen|_versions$", row[0]) for row in DISPUTED)


@pytest.mark.slow
@disputed("-block$")
def test_a_block_size_is_the_one_cause_and_the_advice_is_in_threads(row):
    comparison = compared(*row)
    assert rules_of(comparison) == ["block-size"]
    assert [change["fix"] for change in comparison["changes"]] == ["block-size"]
    advised = re.findall(r"([\d,]+) (threads|warps)", comparison["answer"]["next_step"])
    assert advised == [(f"{int(row[1][1:]):,}", "threads")]


@pytest.mark.slow
@disputed("softmax.*-block$")
def test_more_resident_rows_outgrow_l2(row):
    assert compared(*row)["causes"][0]["unit"] == "l2"


@pytest.mark.slow
@disputed("^sw4ck")
def test_spills_that_take_part_of_a_gain_are_named_by_their_size(row):
    """The capped builds also miss L1 more with their global loads, which is the cause where they hardly spill."""
    after = launch_of(f"{row[0]}.{row[2]}")
    local = 32 * after["local_store_sectors"] / (after["l2_to_l1_bytes"] + after["l1_to_l2_bytes"])
    rules = rules_of(compared(*row))
    assert "register-spill" in rules or (local < 0.3 and "cache-pressure" in rules)


@pytest.mark.slow
@disputed("^zmddft")
def test_a_few_spilled_bytes_at_a_roof_are_not_blamed(row):
    assert rules_of(compared(*row)) == ["bandwidth-saturation"]


@disputed("^rushlarsen")
def test_instruction_fetch_leads_where_it_sets_the_pace(row):
    assert rules_of(compared(*row)) == ["instruction-fetch", "register-spill"]


@disputed("bias_versions$")
def test_a_roof_that_the_new_access_pattern_fills_is_not_blamed_on_warps(row):
    assert rules_of(compared(*row)) == ["other-change"]


@disputed("softmax_forward_versions$")
def test_a_rewrite_with_smaller_blocks_is_advised_in_threads(row):
    comparison = compared(*row)
    assert (comparison["causes"][0]["rule"], comparison["causes"][0]["unit"]) == ("cache-pressure", "l2")
    assert [change["fix"] for change in comparison["changes"]] == ["block-size"]
    threads = round(launch_of(f"{row[0]}.{row[1]}")["block_size"])
    assert re.search(r"(\d+) (threads|warps)", comparison["answer"]["next_step"]).groups() == (str(threads), "threads")


def test_a_light_spill_that_paid_is_not_blamed():
    assert rules_of(compared("local_alignment", "default", "r128")) == ["latency-hiding"]


@pytest.mark.slow
@pytest.mark.parametrize("view", ["raw", "basic"])
@pytest.mark.parametrize(
    ("ladder", "slow", "fast"),
    [
        ("log_softmax_rows-block", "b128", "b512"),
        ("channel_gradient-block", "b64", "b256"),
        ("graph_aggregate-block", "b1024", "b128"),
        ("cloud_columns-block", "b768", "b128"),
        ("private_bins-block", "b32", "b256"),
    ],
)
def test_the_cause_is_the_same_either_way_round(ladder, slow, fast, view):
    there, back = compared(ladder, slow, fast, view), compared(ladder, fast, slow, view)
    assert (there["outcome"], back["outcome"]) == ("faster", "slower")
    assert rules_of(there)[0] == rules_of(back)[0] == "block-size"
    assert evidence_of(there["causes"][0]).keys() == evidence_of(back["causes"][0]).keys()
