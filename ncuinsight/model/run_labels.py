"""Which run is which, from what people call their runs: in file names, table cells, captions and log prefixes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

Side = Literal["before", "after"]

UNLABELLED = "entry"  # numbered, it labels the pasted runs that the user did not

# Each word's place, from the earliest run to the latest. What is "current" comes after a baseline and before a
# proposal. The plainest words come first and win: "new_baseline" is a before, and "after_old_flags" an after.
_PLACES: tuple[dict[str, int], ...] = (
    {"before": -3, "after": 3},
    {"baseline": -3},
    {"old": -3, "new": 3},
    {"orig": -3, "original": -3, "originally": -3, "optimised": 3, "optimized": 3},
    dict.fromkeys(("previous", "previously", "prev", "older", "legacy", "naive", "vanilla"), -3)
    | dict.fromkeys(("unoptimized", "unoptimised", "unpatched", "unmodified"), -3)
    | dict.fromkeys(("proposed", "proposal", "patched", "improved", "modified", "candidate", "newer", "updated"), 3),
    {"without": -3},
    dict.fromkeys(("main", "master", "trunk", "develop", "upstream", "base", "ref", "reference"), -2)
    | dict.fromkeys(("pr", "mr", "patch", "opt", "tuned", "fixed", "fix", "ours", "cmp"), 2),
    {"current": -1, "existing": -1, "default": -1, "stock": -1, "branch": 1, "latest": 1, "now": 1},
)
# These mean other things too, and count only where one label has the first and another the second.
_OPPOSITES = (
    ("pre", "post"),
    ("false", "true"),
    ("initial", "final"),
    ("good", "bad"),
    ("stable", "nightly"),
    ("yesterday", "today"),
)
# A label that differs from another only by one of these is the run without the change.
_NEGATIONS = frozenset({"no", "not", "non", "off", "disabled", "reverted"})
_CLEAR = 3  # a word this far out names a side even with nothing to set it against
_ALL_WORDS = frozenset(word for places in _PLACES for word in places)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERSION = re.compile(
    r"(?i:(?<![a-z\d])(?:v|ver[ ._]?|version[ _]?|rev[ ._]?)|(?-i:(?<=[a-z])V))(\d{1,4}(?:\.\d{1,4})*)(?![a-z]?\d)"
)
# Without its "v", a number is a release only if it has three parts or follows a tool's name.
_RELEASE = re.compile(
    r"(?i)(?:cuda|nvcc|ctk|toolkit|driver|torch|triton|jax|cudnn|cutlass|gcc|clang|release)"
    r"[ _=-]*(\d{1,4}(?:\.\d{1,4})+)"
    r"|(?<![\d.])(\d{1,4}\.\d{1,4}\.\d{1,4})(?!\.?\d)"
)
_REPEAT = re.compile(r"(?i)(?<![a-z])(?:run|trial|iter|iteration|rep|repeat|sample|epoch)[ _#]*\d+")
_RANK = re.compile(r"(?i)(?<![a-z])(?:rank[ _.=-]?(\d{1,7})|(?:gpu|device)[ _.=-]?(\d\d?)(?![\da-z]))")
_SETTING = re.compile(
    r"(?i)(?<![a-z])(?:threads?|blocks?|warps?|reg(?:ister)?s?|maxrregcount|bounds|tiles?|unroll|stages?|occupancy"
    r"|variant|config|version)(?![a-z])"
)
_PROBLEM = re.compile(
    r"(?i)(?<![a-z])(?:[mnk] ?= ?\d+\w*|(?:size|shape|batch|seq_?len|length|elements)[ =:_]*\d[\dx×]*\w*"
    r"|(?:small|large|big)(?:e?r)? (?:input|problem|batch|matrix|size|case)"
    r"|forward|backward|fwd|bwd|prefill|decode)(?![a-z])"
)
# What each phrase is read as. The last ones hold one of our words, or a "v" and a number, and name no run.
_PHRASES = {
    re.compile(phrase, re.IGNORECASE): f" {reading} "
    for phrase, reading in {
        r"w/o": "without",
        r"(?:优化|修改|之|変更|修正)前|\b(?:vorher|avant|antes|до)\b|head[~^]": "before",
        r"(?:优化|修改|之|変更|修正)[后後]|\b(?:nachher|après|después|depois|после)\b": "after",
        r"(?<![a-z])(?:not|non|without)[ _-]+(?:the |this |my )?(?:new|optimi[sz]ed|tuned|patched|improved)": "before",
        r"\b(?:after|before) (?:profiling|running|launching)\b|(?<![a-z\d])v100|(?:pre|post)[ _-]?process": "",
        r"\b(?:than|as|vs\.?|versus|compared (?:to|with)|relative to|beats|replaces) (?:the |my )?[a-z]+": "",
        r"\b(?:baseline|original)[, (]+after\b": "baseline",
        r"\./main\b|\bmain(?:\.(?:py|cu|cpp|exe)\b| (?:kernel|loop|launch|pass))|-(?:control|units|name)[ =-]base": "",
    }.items()
}
_FILLERS = frozenset({"this", "my", "our", "the", "with", "kernel", "build", "code", "version"})


@lru_cache(maxsize=2**12)
def side_of(label: str) -> Side | None:
    """The side that a label claims by itself. In a path, the file's name counts before its folders."""
    place = _place(_words_by_part(label), _CLEAR)
    if not place:
        return None
    return "before" if place < 0 else "after"


@lru_cache(maxsize=2**12)
def names_a_run(label: str) -> bool:
    """Whether the label holds a word or a version number that could order runs."""
    return bool(_place(_words_by_part(label)) or _version(label))


def is_bare_label(label: str) -> bool:
    """Whether it names a run and says nothing else: "main", "v2", "the old kernel"."""
    return names_a_run(label) and not without_run_words(label)


def order_runs(labels: Sequence[str]) -> list[int] | None:
    """Each label's place from the earliest run to the latest, counted from 0. None if the labels do not tell.

    A word that all the labels share says nothing, as in main_v1 and main_v2. Labels that are no different in this
    respect share a place, and their order in the input is all that is known of them.
    """
    distinct = list(dict.fromkeys(labels))
    keys = dict(zip(distinct, zip(_places_of(distinct), _versions_of(distinct), strict=True), strict=True))
    places = {key: place for place, key in enumerate(sorted(set(keys.values())))}
    if len(places) > 1:
        return [places[keys[label]] for label in labels]
    return None


def name_versions(labels: Sequence[str]) -> bool:
    """Whether names that were not chosen as labels are plainly versions: "main" and "PR", not "master" and "worker"."""
    return order_runs(labels) is not None and (all(map(names_a_run, labels)) or any(map(side_of, labels)))


def without_run_words(name: str) -> str:
    """What is left of a name when its side and version are gone: gemm_v2 and "gemm (old)" are both gemm."""
    words = re.findall(rf"{_WORD.pattern}|\d+", _VERSION.sub(" ", name))
    return " ".join(word for word in map(str.lower, words) if word not in _ALL_WORDS and word not in _FILLERS)


def run_words_in(name: str) -> list[str]:
    """The words and the version in a name that could order runs: "old" and "v2" in ./gemm_old_v2."""
    ordering = _ALL_WORDS | _NEGATIONS | {word for pair in _OPPOSITES for word in pair}
    words = [word for word in re.findall(r"(?<![^\W_])[^\W\d_]+(?![^\W_])", name) if word.casefold() in ordering]
    return words + [f"v{version}" for version in _VERSION.findall(_in_our_words(name))[-1:] if version.count(".") < 3]


def without_repeat_number(label: str) -> str:
    """ "Run 1" and "run 2" are repeats of one run, not two versions."""
    return _REPEAT.sub("", label).replace("()", "").strip(" ,:_-")


def may_be_sizes(labels: Sequence[str]) -> bool:
    """Labels that differ only in numbers are no evidence of one job, unless they name a setting of the launch."""
    patterns = {re.sub(r"\d[\d.,]* ?(?:[kKMG]i?B?\b)?", "", label) for label in labels}
    return len(patterns) == 1 and not names_a_setting(patterns.pop())


def names_a_setting(label: str) -> bool:
    return _SETTING.search(label) is not None


def problem_in(label: str) -> str:
    """What a label says of the problem and not of the code, as "N = 4096" and "backward" do."""
    if names_a_setting(label):
        return ""
    return ", ".join(_PROBLEM.findall(label)).casefold()


def rank_in(name: str) -> str | None:
    """From a name such as profile_rank3.ncu-rep, as ncu's %q{RANK} makes them."""
    found = _RANK.findall(name)
    if ranks := [rank for rank, _ in found if rank]:
        return f"rank {int(ranks[-1])}"
    return f"GPU {int(found[-1][1])}" if found else None


def without_rank(label: str) -> str:
    return _RANK.sub("", label).strip(" ,:_-")


def _places_of(labels: Sequence[str]) -> list[int]:
    words = [_words_by_part(label) for label in labels]
    flat = [set().union(*parts) for parts in words]
    shared = set.intersection(*flat) if flat else set()
    readings = [[_place([part - shared for part in parts]) for parts in words]]
    telling = [own - shared - _FILLERS for own in flat]
    for earlier, later in _OPPOSITES:
        places = [(later in own) - (earlier in own) for own in telling]
        if {-1, 1} <= set(places):
            readings.append(places)
    readings.append([-(bool(own) and own <= _NEGATIONS) for own in telling])
    readings.append([_place(parts) for parts in words])
    return next((places for places in readings if len(set(places)) > 1), [0] * len(labels))


def _versions_of(labels: Sequence[str]) -> list[tuple[int, ...]]:
    """A label without a version comes before its namesake with one; any other tells nothing of the two's order."""
    versions = [_version(label) for label in labels]
    if all(versions):
        return versions
    releases = [_numbers("".join(found[-1])) if (found := _RELEASE.findall(label)) else () for label in labels]
    if all(releases):
        return releases
    if not any(versions):
        return versions
    stems = [without_run_words(label) for label in labels]
    counts = Counter(stems)
    return [version if counts[stem] > 1 or not stem else () for version, stem in zip(versions, stems, strict=True)]


@lru_cache(maxsize=2**12)
def _in_our_words(label: str) -> str:
    for phrase, reading in _PHRASES.items():
        label = phrase.sub(reading, label)
    return label


def _words_by_part(label: str) -> list[set[str]]:
    parts = _in_our_words(label).split("/")
    return [{word.lower() for word in _WORD.findall(part)} for part in reversed(parts)]


def _place(parts: Sequence[set[str]], least: int = 1) -> int:
    for places in _PLACES:
        for words in parts:
            found = {places[word] for word in words & places.keys()}
            if len(found) == 1 and abs(place := found.pop()) >= least:
                return place
    return 0


def _version(label: str) -> tuple[int, ...]:
    versions = _VERSION.findall(_in_our_words(label))
    return _numbers(versions[-1]) if versions else ()


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
