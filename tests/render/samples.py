"""Real reports of each shape, and one whose every free text is hostile."""

import html
import re
from functools import cache

import msgspec
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.profile import Notice
from tests.paths import FIXTURES

SHAPES = {
    "pair": ("l1_reuse_w16.ncu-repz", "l1_reuse_w64.ncu-repz"),
    "edit": ("vignette_before.ncu-repz", "vignette_after.ncu-repz"),
    "flawed": ("vignette_before.ncu-repz",),
    "basic pair": ("triad_w32.basic.csv", "triad_w64.basic.csv"),
    "nothing in common": ("transformer.raw.csv.xz", "l1_reuse_w64.raw.csv"),
    "many pairs": ("transformer.basic.csv.xz", "transformer.raw.csv.xz"),
    "sweep": ("l1_reuse_sweep.raw.csv",),
    "kernel": ("copy_scalar_w8.ncu-repz",),
    "basic": ("copy_scalar_w8.basic.csv",),
    "four metrics": ("live/live_four_metrics.csv",),
    "typed table": ("cases/fewer_registers.csv",),
    "range": ("range_replay.ncu-repz",),
    "triton": ("workloads/triton_configs.raw.csv.xz",),
    "transformer": ("transformer.basic.csv.xz",),
    "full transformer": ("transformer.raw.csv.xz",),
}

HOSTILE = (
    "</title></svg><script>alert(1)</script><img src=//example.invalid/x onerror=alert(2)>\"' onfocus='x "
    "@everyone #12 !3 [link](http://example.invalid) `tick` \\| | {noformat} {{7*7}} :smile:"
    "\n/close\r\x1b[31m\u202e\udc80"
)
_FREE_TEXT = {
    *("kernel", "short_name", "configuration", "source", "sources", "nvtx", "name", "device", "version", "message"),
    *(
        "headline",
        "next_step",
        "gain",
        "how",
        "origin",
        "symptom",
        "summary",
        "advice",
        "reason",
        "doubts",
        "caveats",
        "experiment",
        "bottleneck",
    ),
    *("title", "before", "after", "file", "sass", "source_text", "command", "host", "command_line", "text"),
}


def read_text(page):
    """The page without its highlighting and its escapes."""
    return html.unescape(re.sub(r"</?i\b[^>]*>", "", page))


@cache
def results_of(shape):
    paths = [FIXTURES / name for name in SHAPES[shape]]
    return (ncuinsight.compare(*paths) if len(paths) == 2 else ncuinsight.analyze(paths)).results


@cache
def hostile(shape, text=HOSTILE):
    results = replace(results_of(shape), warnings=(Notice("truncated", "cut"),))
    return _with_text(results, "", text, {})


def _with_text(value, field, text, done):
    if isinstance(value, str):
        return f"{text} {value}" if field in _FREE_TEXT else value
    if field in ("code", "table"):  # test_source.py gives these hostile text
        return value
    if isinstance(value, tuple):
        return tuple(_with_text(item, field, text, done) for item in value)
    if not isinstance(value, msgspec.Struct):
        return value
    if id(value) not in done:  # one kernel is held in several places, and must stay one object
        names = (entry.name for entry in msgspec.structs.fields(value))
        changes = {name: _with_text(getattr(value, name), name, text, done) for name in names}
        done[id(value)] = replace(value, **changes)
    return done[id(value)]
