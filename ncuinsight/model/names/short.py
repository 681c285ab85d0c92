"""Which kernel names mean the same code, and short forms that stay distinct."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ncuinsight.model.names.languages import inductor_kind
from ncuinsight.model.names.libraries import without_return_type
from ncuinsight.model.names.operations import operation_of
from ncuinsight.model.names.spelling import name_key, without_numba_tag, without_parameters
from ncuinsight.sanitise import clip

_LONGEST = 60
_KEPT_START = 32
_LONGEST_HINT = 48
_WORD = re.compile(r"\w+")


@lru_cache(maxsize=4096)
def function_name(name: str) -> str:
    """Without namespaces, template arguments or parameters."""
    qualified = without_return_type(without_parameters(without_numba_tag(name)))
    bare = re.sub(r"<?unnamed>::", "", qualified).split("<")[0]
    return bare.rsplit("::", 1)[-1].strip() or name


def family_key(name: str) -> str:
    """Numbers in template arguments are tuning knobs; types and functors make another kernel."""
    function, bracket, arguments = name_key(name).partition("<")
    return function + bracket + re.sub(r"(?<![\w])-?\d+\b", "#", arguments)


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a short form that its author would recognise and that no other name has."""
    by_stem = defaultdict(list)
    for name in dict.fromkeys(names):
        by_stem[function_name(name), operation_of(name)].append(name)
    functions = _short_functions(function for function, _ in by_stem)
    short = {}
    for (function, operation), siblings in by_stem.items():
        words = {name: list(dict.fromkeys(_WORD.findall(without_numba_tag(name)))) for name in siblings}
        users = Counter(word for found in words.values() for word in found)
        for name in siblings:
            telling = [word for word in words[name] if users[word] < len(siblings)]
            telling.sort(key=lambda word: (users[word], -len(word)))
            short[name] = functions[function] + _short_arguments(name, function, operation, telling)
    return _numbered(short)


def _short_arguments(name: str, function: str, operation: str | None, telling: list[str]) -> str:
    """`telling` are the words that set the name apart from others of its function and operation, the rarest first."""
    whole = without_parameters(name)
    arguments = ""
    if function + "<" in whole:
        arguments = whole[whole.rfind(function + "<") + len(function) :]
    if len(function + arguments) <= _LONGEST - 12:
        return arguments
    descriptive = [word for word in telling if len(word) > 8] or telling
    hints = [clip(word, _LONGEST_HINT, keep_end=False) for word in (operation, *descriptive[:1]) if word]
    if hints:
        return f"<{', '.join(hints).removesuffix('…')}…>"
    return "<…>" if arguments else ""


def _short_functions(functions: Iterable[str]) -> dict[str, str]:
    """A generated name runs from the operation to its tuning, so it keeps its start and what sets it apart."""
    short, by_start = {}, defaultdict(list)
    for function in dict.fromkeys(functions):
        if len(function) <= _LONGEST:
            short[function] = function
        elif inductor_kind(function):
            serial = function.rpartition("_")[2]  # the way to the kernel in Inductor's output code
            short[function] = f"{_start(function, _LONGEST - 6)}…_{clip(serial, 8)}"
        else:
            by_start[_start(function, _KEPT_START)].append(function)
    for start, siblings in by_start.items():
        endings = _telling_parts([function[len(start) :].split("_") for function in siblings])
        for function, ending in zip(siblings, endings, strict=True):
            if ending:
                short[function] = f"{start}…{clip(ending, _LONGEST - _KEPT_START)}"
            else:
                short[function] = f"{_start(function, _LONGEST - 1)}…"
    return short


def _start(function: str, length: int) -> str:
    """Ends with a whole word where that loses little."""
    whole_words = function[: length + 1].rpartition("_")[0]
    if len(whole_words) > length / 2:
        return whole_words
    return function[:length]


def _telling_parts(names: list[list[str]]) -> list[str]:
    """For each name, the fewest of its parts, from the left, that no other name starts with once shared ones go."""
    shared = set(names[0]).intersection(*names)
    own = [tuple(part.removeprefix("tilesize") for part in parts if _tells(part, shared)) for parts in names]
    users = Counter(parts[:count] for parts in own for count in range(len(parts) + 1))
    endings = []
    for parts in own:
        count = next((count for count in range(len(parts)) if users[parts[:count]] == 1), len(parts))
        endings.append("_".join(parts[:count]))
    return endings


def _tells(part: str, shared: set[str]) -> bool:
    return part not in shared and not part.startswith(("warpgroupsize", "warpsize"))  # these follow from the tile


def _numbered(short: dict[str, str]) -> dict[str, str]:
    totals, seen = Counter(short.values()), Counter[str]()
    numbered = {}
    for name, text in short.items():
        seen[text] += 1
        numbered[name] = text if totals[text] == 1 else f"{text} #{seen[text]}"
    return numbered
