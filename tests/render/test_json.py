import json
import math

import pytest
from jsonschema import Draft202012Validator
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.findings import Evidence
from ncuinsight.render.json.report import to_dict, to_json
from ncuinsight.render.json.schema import INSTALLED_COPY, schema
from tests.paths import FIXTURES
from tests.render.samples import SHAPES, hostile, results_of


def closed(node):
    """The published schema allows later keys; here a key that it does not describe is an error."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {key: closed(value) for key, value in node.items()} | (
        {"additionalProperties": False} if "properties" in node else {}
    )


def test_the_schema_is_valid_and_rejects_a_wrong_verdict():
    Draft202012Validator.check_schema(schema())
    report = to_dict(results_of("basic"))
    report["kernels"][0]["verdict"] = "maybe"
    assert not Draft202012Validator(schema()).is_valid(report)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_reports_follow_the_schema(shape):
    report = to_dict(results_of(shape), private=True)
    Draft202012Validator(closed(schema())).validate(report)
    assert json.loads(to_json(results_of(shape), private=True)) == report


def test_a_comparison_has_both_sides_and_points_into_kernels():
    report = to_dict(results_of("pair"))
    (pair,) = report["comparisons"]
    assert pair["speedup"] == pytest.approx(pair["before"]["duration_ns"] / pair["after"]["duration_ns"])
    assert [pair[side]["occupancy"]["theoretical_pct"] for side in ("before", "after")] == [25, 100]
    assert report["kernels"][pair["after"]["id"]]["duration_ns"] == pair["after"]["duration_ns"]


def test_what_is_not_finite_becomes_null():
    results = results_of("basic")
    answer = replace(results.answer, proof=(Evidence("Ratio", math.inf, before=math.nan),))
    (figure,) = json.loads(to_json(replace(results, answer=answer)))["answer"]["proof"]
    assert (figure["value"], figure["before"]) == (None, None)


def test_names_survive_exactly():
    results = hostile("basic")
    assert json.loads(to_json(results).encode())["kernels"][0]["name"] == results.kernels[0].launch.kernel


@pytest.mark.parametrize("name", ["µs → 核 🚀\x7f\u202e", "caf\udce9.csv"])
def test_a_report_too_large_to_indent_holds_the_same_in_ascii(monkeypatch, name):
    results = replace(results_of("pair"), sources=(name,))
    results = replace(results, answer=replace(results.answer, proof=(Evidence("Ratio", math.nan),)))
    indented = to_json(results)
    monkeypatch.setattr("ncuinsight.render.json.report._MOST_INDENTED", 0)
    line = to_json(results)
    assert (indented + line).isascii() and line.count("\n") == 1
    assert json.loads(line) == json.loads(indented) == to_dict(results)
    assert json.loads(line)["sources"] == [name]


def test_saving_ns_is_the_saving_from_occupancy_alone():
    few, many = (
        ncuinsight.analyze(FIXTURES / f"{name}.raw.csv").to_dict()["kernels"][0]
        for name in ("copy_scalar_w8", "l1_reuse_w64")
    )
    assert few["saving_ns"] == pytest.approx(few["total_ns"] * (1 - 1 / few["outlook"]["best"]["speedup"]))
    assert many["saving_ns"] == 0 < many["fix_saving_ns"]


def read_schema(text):
    """Without what differs between msgspec's versions: the order of a union, and the list of a mapping's keys."""

    def even_out(node):
        node.get("anyOf", []).sort(key=json.dumps)
        node.pop("propertyNames", None)
        return dict(sorted(node.items()))

    return json.loads(text, object_hook=even_out)


def test_the_installed_schema_is_current():
    installed = read_schema(INSTALLED_COPY.read_text(encoding="utf-8"))
    assert installed == read_schema(json.dumps(schema())), "run: python -m ncuinsight.render.json.schema"


def test_a_kernels_answer_gives_its_fix_and_that_fixs_estimate():
    report = to_dict(results_of("kernel"))
    (kernel,) = report["kernels"]
    (advised,) = (entry for entry in kernel["opportunities"] if entry["fix"] == report["answer"]["fix"])
    assert report["answer"] == kernel["answer"]
    assert [report["answer"][key] for key in ("speedup", "low", "high")] == [
        advised[key] for key in ("speedup", "low", "high")
    ]


@pytest.mark.slow
def test_an_applications_answer_gives_the_fix_for_the_whole_program():
    report = ncuinsight.analyze(FIXTURES / "workloads" / "chain.csv.xz").to_dict()
    assert report["answer"]["fix"] == report["advice"][0]["fix"] == "fuse"
