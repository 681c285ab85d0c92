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
