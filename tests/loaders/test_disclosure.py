"""No command line, secret, host or path of a log reaches an output unless it is asked for."""

import random
import subprocess
import tarfile

import pytest

from ncuinsight import InputError, analyze, compare, history, load
from ncuinsight.loaders.binary.worker_process import WorkerProcess
from ncuinsight.loaders.disclosure import show_captions
from ncuinsight.render.jira import to_jira
from tests.loaders.planted import Planter
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"


def every_output(make):
    try:
        report = make()
    except InputError as error:
        return str(error)
    jira = to_jira(report.results) if make.__name__ != "of_history" else ""
    return "\n".join([report.to_text(), report.to_markdown(), report.to_json(), report.to_html(), jira])


def test_a_command_labels_its_run_by_its_setting_alone():
    report = analyze(FAULTS / "leak_command.txt")
    assert [kernel.launch.label for kernel in report.results.kernels] == ["warps 32", "warps 64"]
    assert not any(secret in every_output(lambda: report) for secret in ("FAKEKEY", "made-up", "./train"))
    assert "--key FAKEKEY" in report.to_json(private=True)


def test_hosts_are_numbered():
    report = analyze(FAULTS / "leak_host.txt")
    assert [launch.rank for launch in load(FAULTS / "leak_host.txt").launches] == ["host 1", "host 2"]
    assert "gpu-node" not in every_output(lambda: report)
    assert "gpu-node-77" in report.to_json(private=True)


@pytest.mark.parametrize(
    ("captions", "labels"),
    [
        (["tile 32 (current)", "With shared memory"], ["tile 32 (current)", "With shared memory"]),
        (["ncu ./zeta_old", "ncu /home/zoe/zeta_new"], ["old", "new"]),
        (["BLOCK_M=64 X=hunter2 ncu ./q", "BLOCK_M=128 X=hunter2 ncu ./q"], ["BLOCK_M=64", "BLOCK_M=128"]),
        (["on alder", "on birch"], ["entry 1", "entry 2"]),
        (["alder old", "birch old", "alder new"], ["old, entry 1", "old, entry 2", "new, entry 1"]),
        (["--pin 48213", "--pin 90417"], ["input 1", "input 2"]),
    ],
)
def test_labels_keep_what_is_harmless_and_stay_distinct(captions, labels):
    assert list(show_captions(captions, ()).values()) == labels


def test_a_typed_title_is_kept(read):
    run, other = ((FIXTURES / f"l1_reuse_w{warps}.details.txt").read_text() for warps in (16, 64))
    assert [one.label for one in read(f"### Zigzag walk\n{run}### Hilbert curve\n{other}").launches] == [
        "Zigzag walk",
        "Hilbert curve",
    ]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("node", ("alder", "birch")),
        ("how", ("./a --key alder", "/home/birch/a")),
        ("api_key", ("alder1", "birch2")),
        ("where", ("alder.corp.example", "birch.corp.example")),
        ("where", ("alder 10.0.0.3", "birch 10.0.0.4")),
        ("what", ("hf_alder0123456789abcdefgh", "hf_birch0123456789abcdefgh")),
    ],
)
def test_a_column_of_hosts_or_commands_is_numbered(read, heading, cells):
    profile = read(f"kernel,{heading},time_us\nk,{cells[0]},5\nk,{cells[1]},7\n")
    assert len({launch.label for launch in profile.launches}) == 2
    assert not any(word in repr(profile.launches) for word in ("alder", "birch"))


@pytest.mark.parametrize(
    "text",
    [
        "| Metric | /home/alder/a | /home/alder/b |\n| Duration | 1 ms | 2 ms |\n| Registers | 32 | 40 |\n",
        (FIXTURES / "triad_w32.basic.csv").read_text().replace('"Duration","us"', '"Duration","/home/alder/x"'),
        *(
            (FAULTS / "nsight_python_list.csv").read_text().replace(",shape,", f",{name},").replace(", 1024]", rest)
            for name, rest in (("password", "alder"), ("cfg", ", {'token': 'alder'}]"), ("at", ", 'alder.corp.org']"))
        ),
    ],
    ids=["titles", "unit", "parameter", "dict", "address"],
)
def test_no_title_unit_or_parameter_brings_a_path_or_a_key(read, text):
    profile = read(text)
    assert "alder" not in repr([[(one.label, one.problem_size) for one in profile.launches], profile.warnings])


@pytest.mark.parametrize("names", [("model.layers.0.mlp", "aten.mm.default"), ("matrixMultiplyTiled32x32", "copy")])
def test_dotted_and_long_names_are_no_hosts_or_keys(read, names):
    profile = read(f"op,time_us,regs,occupancy\n{names[0]},5,32,50\n{names[1]},7,40,25\n")
    assert tuple(launch.kernel for launch in profile.launches) == names


def test_an_archive_does_not_show_the_path_that_it_was_made_from(tmp_path):
    with tarfile.open(tmp_path / "p.tar", "w") as archive:
        archive.add(FIXTURES / "triad_w32.raw.csv", "home/zoe/old/out/k.csv")
    assert load(tmp_path / "p.tar").sources == ("p.tar/old/k.csv",)


def test_the_reader_of_binary_reports_gets_no_token(monkeypatch):
    started = []
    monkeypatch.setenv("NCUINSIGHT_TOKEN", "made-up")
    monkeypatch.setenv("OTHER_KEY", "made-up")
    monkeypatch.setattr(subprocess, "Popen", lambda *_, env, **__: started.append(env))
    WorkerProcess()
    assert "PATH" in started[0]
    assert "made-up" not in started[0].values()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(15))
def test_nothing_planted_in_a_log_is_in_any_output(tmp_path, seed):
    planter = Planter(random.Random(seed))
    paths = [tmp_path / f"{night}.log" for night in range(3)]
    for path in paths:
        path.write_text(planter.make_log())

    def of_history():
        return history(paths)

    for make in (lambda: analyze(paths[0]), lambda: compare(paths[1], paths[2]), of_history):
        assert planter.find_leaks(every_output(make)) == []


@pytest.mark.slow
def test_nor_in_what_is_loaded(tmp_path):
    """Loading is quick, so many more logs are tried than can be rendered."""
    for seed in range(300):
        planter = Planter(random.Random(seed))
        (tmp_path / "log").write_text(planter.make_log())
        try:
            profile = load(tmp_path / "log")
            shown = [(one.kernel, one.label, one.rank, one.problem_size, one.device) for one in profile.launches]
            shown = repr([shown, profile.warnings])
        except InputError as error:
            shown = str(error)
        assert planter.find_leaks(shown) == [], (seed, shown)
