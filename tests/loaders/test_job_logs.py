"""What clusters and CI write around ncu's output."""

import hashlib
import io
import random
import uuid
from base64 import b64encode
from functools import cache

import pytest

from ncuinsight import analyze, load
from ncuinsight.errors import InputError
from ncuinsight.loaders.text import read_text
from tests.loaders.agreement import codes, values
from tests.paths import FIXTURES

FAULTS = FIXTURES / "faults"
FORMS = ["basic.csv", "raw.csv", "details.txt"]
CHATTER = ["==PROF== Connected to process 4483 (/app)\n", "epoch 1, loss 0.25\n", "\n", "Loading: 100%\n"]

# `n` counts the lines, `t` is a time of day, `r` is the rank and `host` a name for it without digits.
CLOCKS = {
    "none": "",
    "github": "2026-03-01T{t}.{n:07}Z ",
    "gh run view": "gpu-tests\tRun profile\t2026-03-01T{t}.{n:07}Z ",
    "gitlab": "2026-03-01T{t}.{n:06}Z 01O ",
    "jenkins": "{t}  ",
    "jenkins pipeline": "[2026-03-01T{t}.{n:03}Z] ",
    "teamcity": "[{t}] :\t [Step 2/3] ",
    "containerd": "2026-03-01T{t}.{n:09}+01:00 stdout F ",
    "journald": "Mar  1 {t} gpu-node bash[812]: ",
    "dmesg": "[{n:5}.{n:06}] ",
    "python logging": "2026-03-01 {t},{n:03} - runner - INFO - ",
    "glog": "I0301 {t}.{n:06} 140211 run.py:88] ",
    "elapsed": "[+{slow}s] ",
    "cat -n": "{n:6}\t",
    "buildkit": "#12 {slow}.{n:03} ",
    "quoted": "> ",
    "buildkite": "\x1b_bk;t=17723{n:08}\x07",
    "minutes and seconds": "[{minutes}m{seconds}s] ",
    "levels": "{t} {level} ",
    "request id": "2026-03-01T{t}Z req={id:.6} ",
    "bare id": "{id:.12} ",
    "glued id": "{id:.8}:",
    "json id": '{{"id":"{id:.8}"}} ',
    "uuid": "[{uuid}] ",
    "base64": "{t} span:{base64} | ",
    "id for a few lines": "{t} [{span}] ",
}
TAGS = {
    "srun": "{r:2}: ",
    "openmpi": "[1,{r}]<stdout>:",
    "openmpi 5": "[app-node-4483@1,{r}]<stdout>: ",
    "mpich": "[{r}] ",
    "torchrun": "[default{r}]:",
    "torch": "[rank{r}]: ",
    "compose": "worker-{r:<3} | ",
    "kubectl": "[pod/train-{host}/main] ",
    "pdsh": "{host}: ",
    "address": "10.0.0.{r}: ",
    "ray": "\x1b[36m(Worker pid=88{r})\x1b[0m ",
    "ctest": "{r}: ",
}
HOSTS = ["alder", "birch", "cedar"]


def wrap(outputs, style, rng, first_rank=0, burst=9):
    """Interleaves the ranks' lines in bursts, each line under its prefix."""
    waiting = {at: [*CHATTER, *text.splitlines(keepends=True)][::-1] for at, text in enumerate(outputs)}
    log = ["Job started\n"]
    trim = rng.random() < 0.5
    while waiting:
        at = rng.choice(list(waiting))
        for _ in range(min(rng.randint(1, burst), len(waiting[at]))):
            n = len(log)
            clock = f"12:{n // 600 % 60:02}:{n // 10 % 60:02}"
            times = {"n": n, "t": clock, "slow": n // 3, "minutes": n // 180, "seconds": n // 3 % 60}
            level = "WARN" if n % 7 == 0 else "INFO"
            digest = hashlib.sha1(bytes(n)).digest()
            times |= {"id": digest.hex(), "uuid": uuid.UUID(bytes=digest[:16]), "base64": b64encode(digest).decode()}
            times |= {"span": hashlib.sha1(bytes(n // 2)).hexdigest()[:8]}
            line = style.format(**times, level=level, r=first_rank + at, host=HOSTS[at]) + waiting[at].pop()
            log.append(line.rstrip() + "\n" if trim else line)
        if not waiting[at]:
            del waiting[at]
    return "".join(log)


def exports(form):
    return [FIXTURES / f"{name}.{form}" for name in ("l1_reuse_w16", "l1_reuse_w64", "triad_w32")]


@cache
def clean_values(*paths):
    return sorted(values(load(paths)), key=repr)


@pytest.mark.parametrize("style", CLOCKS | TAGS)
def test_any_prefix_gives_the_clean_files_result(style):
    for form in FORMS:
        path = exports(form)[0]
        profile = read_text(io.StringIO(wrap([path.read_text()], (CLOCKS | TAGS)[style], random.Random(1))), "log")
        assert values(profile) == clean_values(path), form
        assert (codes(profile), {(launch.rank, launch.label) for launch in profile.launches}) == ([], {(None, None)})


@pytest.mark.parametrize("case", range(len(CLOCKS)), ids=list(CLOCKS))
def test_interleaved_ranks_give_the_clean_files_results(case):
    """Every clock, tag, form, first rank and length of burst comes up, though not every combination."""
    paths = exports(FORMS[case % 3])[: 2 + case % 2]
    style = list(CLOCKS.values())[case] + list(TAGS.values())[(case + case // len(TAGS)) % len(TAGS)]
    first_rank, burst = (0, 8, 9)[case // 2 % 3], (1, 9, 1000)[case // 3 % 3]
    log = wrap([path.read_text() for path in paths], style, random.Random(case), first_rank, burst)
    profile = read_text(io.StringIO(log), "log")
    assert sorted(values(profile), key=repr) == clean_values(*paths), style
    assert codes(profile) == []
    assert len({launch.rank for launch in profile.launches} - {None}) == len(paths)


@pytest.mark.parametrize("path", sorted(FAULTS.glob("prefix_*.log")), ids=lambda path: path.stem)
def test_job_logs(path):
    (launch,) = load(path).launches
    assert (launch["duration_ns"], launch["achieved_occupancy_pct"]) == (353060, 22.32)


@pytest.mark.parametrize(
    ("name", "ranks"),
    [("srun_padded.csv", (9, 10)), ("srun_interleaved.csv", (0, 1)), ("srun_interleaved.log", (0, 1))],
)
def test_each_rank_keeps_its_own_figures(name, ranks):
    found = [(one.rank, one["duration_ns"], one["theoretical_occupancy_pct"]) for one in load(FAULTS / name).launches]
    assert found == [(f"rank {ranks[0]}", 353060, 25), (f"rank {ranks[1]}", 663200, 100)]
    assert analyze(FAULTS / name).results.comparisons == ()


def test_a_rank_without_results_is_named(read):
    outputs = [path.read_text() for path in exports("basic.csv")[:2]]
    profile = read(wrap([*outputs, "==ERROR== LaunchFailed\n"], TAGS["srun"], random.Random(1)))
    assert codes(profile) == ["profiler-error", "missing-rank"]
    assert all("rank 2" in notice.message for notice in profile.warnings)


def test_a_log_of_errors_is_refused_for_them(read):
    with pytest.raises(InputError, match="ERR_NVGPUCTRPERM"):
        read(wrap(["==ERROR== ERR_NVGPUCTRPERM\n"] * 2, TAGS["torchrun"], random.Random(1)))


def test_tags_that_name_versions_are_no_ranks(tmp_path):
    old, new = (path.read_text().splitlines(keepends=True) for path in exports("details.txt")[:2])
    steps = (("Profile PR", new), ("Profile main", old))
    (tmp_path / "log").write_text("".join(f"gpu\t{step}\t12:00:01 {line}" for step, lines in steps for line in lines))
    (pair,) = analyze(tmp_path / "log").results.comparisons
    assert (pair.before.launch.label, pair.after.launch.label, pair.outcome) == ("main", "PR", "slower")


def test_untagged_csv_is_told_apart_by_its_processes(read):
    paths = exports("basic.csv")[1:]
    profile = read(wrap([path.read_text() for path in paths], "", random.Random(3)))
    assert sorted(values(profile), key=repr) == sorted(values(load(paths)), key=repr)


def test_untagged_text_that_is_mixed_up_is_refused(read):
    with pytest.raises(InputError, match="srun --label"):
        read((FAULTS / "srun_interleaved.log").read_text().replace("\n0: ", "\n").replace("\n1: ", "\n")[3:])


@pytest.mark.parametrize("clock", ["12:00:01 ", "[12:00:01.250] ", "2026-03-01 12:00:01,250 "])
def test_a_typed_table_under_a_clock(read, clock):
    table = ["kernel,time (ms)\n", "scan,1.5\n", "sort,2.5\n"]
    assert values(read("".join(clock + line for line in table))) == values(read("".join(table)))
