"""JSON that releases wrote. What users have stored, and the programs that read it, must keep working."""

import json

import jsonschema

import ncuinsight
from tests.paths import FIXTURES

STORED = json.loads((FIXTURES / "released" / "report.json").read_text(encoding="utf-8"))
STORED_HISTORY = json.loads((FIXTURES / "released" / "history.json").read_text(encoding="utf-8"))


def key_paths(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_paths(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")


def test_it_fits_todays_schema():
    assert STORED["schema_version"] == 1
    jsonschema.validate(STORED, ncuinsight.schema())


def test_todays_report_of_the_same_files_has_all_its_keys():
    report = ncuinsight.compare(FIXTURES / "l1_reuse_w16.raw.csv", FIXTURES / "l1_reuse_w64.raw.csv").to_dict()
    assert set(key_paths(STORED)) - set(key_paths(report)) == set()


def test_the_history_fits_todays_schema():
    assert STORED_HISTORY["schema_version"] == 1
    jsonschema.validate(STORED_HISTORY, ncuinsight.schema("history"))


def test_todays_history_of_the_same_files_has_all_its_keys_and_times():
    history = ncuinsight.history([FIXTURES / f"l1_reuse_w{warps}.raw.csv" for warps in (16, 16, 64, 64)]).to_dict()
    assert set(key_paths(STORED_HISTORY)) - set(key_paths(history)) == set()
    assert history["total"]["times_ns"] == STORED_HISTORY["total"]["times_ns"]


def described_keys(node, shapes, path=""):
    """Each key's path in a schema, with whether it is required there."""
    if "$ref" in node:
        yield from described_keys(shapes[node["$ref"].rpartition("/")[2]], shapes, path)
    for choice in (*node.get("anyOf", ()), *node.get("oneOf", ())):
        yield from described_keys(choice, shapes, path)
    if node.get("items"):
        yield from described_keys(node["items"], shapes, f"{path}[]")
    for key, value in node.get("properties", {}).items():
        yield f"{path}.{key}", key in node["required"]
        yield from described_keys(value, shapes, f"{path}.{key}")


def test_no_released_key_is_gone_and_no_later_one_is_required():
    released = json.loads((FIXTURES / "released" / "report.schema.json").read_text(encoding="utf-8"))
    for kind, top in (("report", released), ("history", released["$defs"]["history"])):
        today = ncuinsight.schema(kind)
        old, new = dict(described_keys(top, released["$defs"])), dict(described_keys(today, today["$defs"]))
        assert old.keys() - new.keys() == set()
        required = {path for path in new.keys() - old.keys() if new[path]}
        in_old_objects = {path for path in required if path.rpartition(".")[0].removesuffix("[]") in ("", *old)}
        assert in_old_objects == set(), "describe these with added()"
