"""What may be repeated of the text around a profiler's output.

A log holds keys, hosts and paths, and no pattern finds them all. So a word is shown only if it is known to be harmless.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from ncuinsight.gpu.products import product_in
from ncuinsight.loaders.values.fields import words
from ncuinsight.model.run_labels import UNLABELLED, may_be_sizes, rank_in, run_words_in, side_of
from ncuinsight.sanitise import clip, quoted

_TERMS = re.compile(
    r"""(?x)(?:thread|block|warp|reg|register|maxrregcount|bound|tile|stage|occupancy|variant|config|version|grid|dim
    |cta|cluster|wave|size|shape|batch|seq|len|seqlen|length|element|elem|item|row|col|column|head|width|height|depth
    |stride|radius|problem|input|matrix|vector|case|step|level|num|max|min|launch|kernel|code|build|change|flag|loop
    |load|store|atomic|shuffle|barrier|bank|conflict|spill|buffer|cache|core|pipeline|prefetch|layout|counter|section
    |metric|profile|result|pass|layer|rank|branch|smem|shmem|cap|limit)s?
    |(?:unroll|pad|til|fus|unfus|swizzl|vectori[sz]|coalesc|uncoalesc|strid|pipelin|cach|transpos|inlin|pack|sort|unsort
    |enabl|reduc|shar|block|us|interleav)(?:e|e?d|ing)?|padd(?:ed|ing)|reduction|fusion|persistent|split|async|sync
    |memory|global|local|constant|texture|scalar|tensor|dense|sparse|causal|plain|simple|custom|fast|slow|math|debug
    |release|small|large|big|(?:small|larg|bigg|fast|slow|few|high|low|wid)er|high|low|more|less|few|single|double|half
    |float|int|warm|cold|first|second|third|forward|backward|fwd|bwd|prefill|decode|training|inference|eager|compiled
    |cuda|nvcc|ctk|toolkit|driver|gcc|clang|torch|pytorch|triton|jax|numba|cupy|cublas|cudnn|cutlass|cub|thrust|tma|mma
    |wmma|wgmma|ilp|gemm|conv|attention|flash|softmax|rtx|gtx|nvidia|gpu|device|[kmg]i?b|[a-dkmnx-z]"""
)
_JOINING_WORDS = re.compile(r"the|an?|and|with|w/o|of|on|in|for|per|to|at|by|is|this|my|our|i|than|as|vs|versus|run")
_SPELLINGS = re.compile(
    r"(?:fp|bf|tf|f|int|uint|float|half|double|vec|sm_?|tile|block|unroll|warps?|regs?|[lomnkw])\d{1,4}a?"
    r"|\d{1,5}(?:[x×]\d{1,5})+|\d{1,4}(?:[dx%]|[kmg]i?b?)|v?\d{1,4}(?:\.\d{1,3}){1,2}|v\d{1,3}"
)
_PIECE = re.compile(r"[^\s,;()\[\]\"']+")
_PLAIN_WORD = re.compile(r"[^\W\d_][a-zà-ÿа-я]{0,15}|[A-Z]{2,4}s?")
_FIGURE_OR_METRIC = re.compile(
    r"[-+<>~]?\d{0,6}(?:[.,]\d{1,6})?[a-zµμKMG%]{0,5}|[a-z\d]+__[\w.]+"
    r"|[A-Za-z]{1,6}/(?:s|sec|cycle|step|call|iter|launch)|.?FLOPS?"
)
_PRIVATE_HEADING = re.compile(
    r"\b(?:host|hostname|node|nodelist|machine|server|runner|pod|ip|addr|address|url|uri|endpoint|user|username|account"
    r"|path|dir|cwd|command|cmd|argv|env|token|key|apikey|secret|password|passwd|auth|credentials?)\b"
)
_NAME = re.compile(r"(?:\w+/(?=[^/.]+$))?(?:[^/\\@$=~]|= ?\d{1,9}\b|= ?(?i:true|false|on|off)\b| / )*")
_OPTION_ADDRESS_OR_KEY = re.compile(
    r" --|\b\d{1,3}(?:\.\d{1,3}){3}\b|\w\.(?:com|org|edu|gov|internal|corp|lan)\b"
    r"|\w\.[\w-]{1,63}\.(?:net|io|ai|local)\b|\b(?:hf_|gh[pos]_|glpat-|sk-|AKIA)[\w-]{16}|\b[0-9a-f]{32}"
)
_QUOTED_ENTRY = re.compile(r"(\w{1,40})['\"]?: ?['\"]")
_RANK = re.compile(r"(?i)(?:rank|default)?(\d{1,7})")
_WORKER = re.compile(r"(?i)(?:worker|task|replica|process|pid)[-_=]?\d{1,7}")
_LONGEST_LABEL = 60


class Title(str):
    """A caption that a person marked up as one, so that its ordinary words are meant to be read."""


def show_captions(captions: Collection[str], own_words: Collection[str]) -> dict[str, str]:
    """Gives each caption a label of its harmless words. Captions that these leave alike are numbered."""
    parts = {caption: _part_caption(caption, own_words) for caption in captions}
    if len({shown for shown, _ in parts.values()}) == len(parts):
        return {caption: shown for caption, (shown, _) in parts.items()}
    withheld = list(dict.fromkeys(rest for _, rest in parts.values() if rest))
    noun = "input" if may_be_sizes(withheld) else UNLABELLED
    numbers = {rest: f"{noun} {number}" for number, rest in enumerate(withheld, 1)}
    return {caption: ", ".join(filter(None, (shown, numbers.get(rest)))) for caption, (shown, rest) in parts.items()}


def show_cells(heading: str, cells: Sequence[str]) -> dict[str, str]:
    """Shows the names that someone gave runs as they are, and hosts, paths, keys or commands as captions."""
    headings = {heading, *(key for cell in cells for key in _QUOTED_ENTRY.findall(cell))}
    private = any(map(is_private_heading, headings)) and not all(cell.isdecimal() and len(cell) < 6 for cell in cells)
    if private or any(_OPTION_ADDRESS_OR_KEY.search(cell) or not _NAME.fullmatch(cell) for cell in cells):
        return {cell: shown or "…" * bool(cell) for cell, shown in show_captions(dict.fromkeys(cells), ()).items()}
    return {cell: cell for cell in cells}


def is_private_heading(heading: str) -> bool:
    return _PRIVATE_HEADING.search(words(heading)) is not None


def find_own_words(kernels: Iterable[str], captions: Iterable[str]) -> set[str]:
    """The words of the kernels' names, which a report shows anyway, and of titles that hold only ordinary words."""
    titles = [
        caption
        for caption in captions
        if isinstance(caption, Title)
        and all(_PLAIN_WORD.fullmatch(word) or _is_harmless(word, "", ()) for word in re.split("[ ,()-]+", caption))
    ]
    return {word.casefold() for text in (*kernels, *titles) for word in re.findall(r"[^\W_]+", text)}


def show_tags(tags: Sequence[str]) -> list[str]:
    """Names the ranks of a log by the numbers in their tags. Any other tag may be a host's name, and is numbered."""
    private = [" ".join(word for word in tag.split() if not _names_a_process(word)) for tag in tags]
    hosts = {host: f"host {number}" for number, host in enumerate(sorted(set(private) - {""}), 1)}
    names = []
    for tag, host in zip(tags, private, strict=True):
        processes = [
            f"rank {int(rank[1])}" if (rank := _RANK.fullmatch(word)) else word
            for word in filter(_names_a_process, tag.split())
        ]
        names.append(" of ".join(filter(None, (" ".join(processes), hosts.get(host)))) or "untagged")
    return names


def quote_excerpt(text: str, longest: int = 60) -> str:
    """Quotes a piece of a table that may be a program's own output: its ordinary words, figures and metric names."""

    def show(piece: re.Match[str]) -> str:
        parts = re.split(r"[_|*:]+", piece[0].rstrip(".?"))
        plain = all(_PLAIN_WORD.fullmatch(part) or _FIGURE_OR_METRIC.fullmatch(part) for part in parts)
        return piece[0] if plain or _FIGURE_OR_METRIC.fullmatch(piece[0]) or _is_harmless(piece[0], "", ()) else "…"

    return quoted(_PIECE.sub(show, text[: 10 * longest]), longest)


def _names_a_process(word: str) -> bool:
    return bool(_RANK.fullmatch(word) or _WORKER.fullmatch(word))


def _part_caption(caption: str, own_words: Collection[str]) -> tuple[str, str]:
    """What may be shown of a caption, and the rest. Of a name such as ./scan_old, the word that orders runs is kept."""
    shown, withheld, previous = [], [], ""
    for piece in _PIECE.findall(caption):
        if not _is_harmless(piece, previous, own_words):
            telling = run_words_in(piece)
            shown += [*telling, *([rank] if "rank" in piece and (rank := rank_in(piece)) else [])]
            withheld.append(re.sub("|".join(map(re.escape, telling)), "", piece))
            previous = ""
            continue
        if piece != ":" and not _JOINING_WORDS.fullmatch(piece.casefold()):
            shown.append(piece.lstrip("-").removeprefix("./"))
        previous = piece
    if not withheld:
        return clip(caption, _LONGEST_LABEL), ""
    label = " ".join(shown)
    if side_of(label) != side_of(caption):
        label = side_of(caption) or ""
    return clip(label, _LONGEST_LABEL), " ".join(withheld)


def _is_harmless(piece: str, previous: str, own_words: Collection[str]) -> bool:
    """Whether it is a term, a setting such as --warps=32, or a number that is small, round or follows a term.

    Terms that a dot, a slash or a hyphen before a number joins are not: that is how hosts and paths are spelled.
    """
    text = re.sub(r"^(?:-D|--?|\./)|[.:!?]$", "", piece).casefold()
    if text.isdecimal():
        follows_term = bool(_TERMS.fullmatch(previous.strip("-:").casefold()))
        return len(text) < 12 and (len(text) <= 3 or follows_term or int(text) % 256 == 0 or int(text) % 1000 == 0)
    name, equals, value = text.partition("=")
    if equals:
        return _is_harmless(name, "", own_words) and _is_harmless(value, name.rpartition("_")[2], own_words)
    return all(
        not word
        or word in own_words
        or any(known.fullmatch(word) for known in (_TERMS, _JOINING_WORDS, _SPELLINGS))
        or (word.isdecimal() and len(word) <= 4)
        or run_words_in(word) == [word]
        or product_in(word) == word.upper()
        for word in ([text] if _SPELLINGS.fullmatch(text) else re.split(r"[_+]|-(?!\d)", text))
    )
