"""Every form that the real ncu writes from a report, in six locales, against the report itself."""

import os
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from ncuinsight.errors import InputError
from ncuinsight.loaders import load
from tests.loaders.agreement import assert_agree
from tests.paths import FIXTURES

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ncu"), reason="ncu is not on PATH")]

REPORT = FIXTURES / "spill_bounds8.ncu-repz"
GROUPED_GRID = {"en_US": "3,168", "de_DE": "3.168", "fr_FR": "3 168", "en_IN": "3,168", "de_CH": "3'168"}
METRICS = "gpu__time_duration.sum,launch__grid_size,smsp__inst_executed.sum,launch__shared_mem_config_size"
# Each with the least number of metrics that it must give.
LOCALISED_FORMS = {
    "--csv": 50,
    "--csv --page raw": 120,
}
OTHER_FORMS = {
    "--csv --print-units base": 50,
    "--page details": 50,
    f"--csv --page raw --metrics {METRICS}": 5,
    "--csv --page raw --print-units base --print-fp": 120,
    "--csv --print-details all": 90,
    "--csv --print-details all --print-metric-name name": 90,
    "--csv --print-details all --print-metric-name label-name": 90,
    "--csv --page raw --print-metric-instances values": 120,
    "--csv --page raw --print-metric-instances details": 120,
    "--csv --print-summary per-kernel": 45,
    "--csv --page raw --print-summary per-kernel": 100,
    f"--csv --metrics {METRICS}": 5,
    "--page raw": 120,
    "--page raw --print-metric-instances details": 120,
    "--print-units base": 50,
    "--print-details all": 90,
    "--print-metric-name name": 45,
    "--print-metric-name label-name": 45,
    "--print-summary per-kernel": 45,
    "--page raw --print-summary per-kernel": 100,
}
# The whole product takes three minutes, so it runs only on request.
EVERY_PAIR = bool(os.environ.get("NCUINSIGHT_ALL_LOCALES"))
PAIRS = [(form, locale) for form in LOCALISED_FORMS for locale in ("C", *GROUPED_GRID)]
PAIRS += [
    (form, locale)
    for turn, form in enumerate(OTHER_FORMS)
    for locale in (("C", *GROUPED_GRID) if EVERY_PAIR else [list(GROUPED_GRID)[turn % len(GROUPED_GRID)]])
]


@pytest.fixture(scope="module")
def exact():
    return load(REPORT).launches


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")

    def run(form, locale="C", report=REPORT):
        name = locale if locale == "C" else f"{locale}.UTF-8"
        if locale != "C" and not (folder / name).exists():
            command = ["localedef", "-i", locale, "-f", "UTF-8", folder / name]
            if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode:
                pytest.skip(f"the locale {locale} cannot be built here")
        environment = os.environ | {"LOCPATH": str(folder), "LC_ALL": name}
        path = folder / "export"
        path.write_bytes(subprocess.check_output(["ncu", "--import", report, *form.split()], env=environment))
        return path

    return run


@pytest.mark.parametrize(("form", "locale"), PAIRS)
def test_export_agrees_with_the_report(export, exact, form, locale):
    path = export(form, locale)
    if form == "--csv" and locale != "C":
        text = path.read_text(errors="replace").translate(str.maketrans("’\u202f\u00a0", "'  "))
        assert f'"{GROUPED_GRID[locale]}"' in text, "ncu did not use the locale"
    profile = load(path)
    assert_agree(profile.launches, exact)
    assert len(profile.launches[0].metrics) >= (LOCALISED_FORMS | OTHER_FORMS)[form]
    assert profile.warnings == ()


def test_labels_give_all_that_names_give(export):
    """Fails when the catalogue gains a metric that the details page prints under a label which we lack."""
    named = load(export("--csv --print-details all --print-metric-name name")).launches[0]
    for form in ("--csv --print-details all", "--print-details all"):
        assert set(named.metrics) - set(load(export(form)).launches[0].metrics) == set()


def test_mangled_names_are_demangled(export):
    launch = load(export("--csv --print-kernel-base mangled")).launches[0]
    assert launch.mangled == "_Z6evolveILi8EEvPKfPfi"
    assert launch.kernel.startswith("void evolve<8>(")


@pytest.mark.parametrize("form", ["--csv", "--csv --page raw", "--page details"])
def test_ranges_are_known_as_such(export, form):
    launches = load(export(form, report=FIXTURES / "range_replay.ncu-repz")).launches
    assert [launch.kind for launch in launches] == ["range", "range"]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("--csv --page source", "source page"),
        ("--csv --page source --print-source cuda,sass", "source page"),
        ("--page source", "source page"),
        ("--csv --page session", "session page"),
        ("--page session", "session page"),
    ],
)
def test_other_pages_are_named(export, form, cause):
    with pytest.raises(InputError, match=cause):
        load(export(form))


@pytest.mark.parametrize("view", ["sass", "cuda,sass"])
@pytest.mark.parametrize("name", ["vignette_before", "linked"])
def test_the_source_page_has_the_reports_machine_code(export, tmp_path, name, view):
    report = FIXTURES / f"{name}.ncu-repz"
    raw = shutil.copy(export("--csv --page raw", report=report), tmp_path / "raw.csv")
    page = export(f"--csv --page source --print-source {view}", report=report)
    whole, exported = (load(paths).launches[0].table.instructions for paths in (report, [raw, page]))
    assert [replace(row, source=None) for row in exported] == [replace(row, source=None) for row in whole]
    assert {row.source for row in exported} == ({None} if view == "sass" else {row.source for row in whole})
