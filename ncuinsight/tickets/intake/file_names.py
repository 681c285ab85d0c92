"""What a file's name tells."""

import re
from collections.abc import Container, Iterable

from ncuinsight.model.run_labels import rank_in, side_of, without_run_words
from ncuinsight.sanitise import printable

_UNRELATED = re.compile(
    r"""\.( png|jpe?g|gif|webp|avif|svg|bmp|tiff?|heic|mp4|mov|webm|mkv|pdf|docx?|pptx?|od[tp]|html?
          | cuh?|c|cc|cpp|cxx|h|hpp|py|ipynb|sh|cmake|ptx|sass|cubin|patch|diff )$""",
    re.IGNORECASE | re.VERBOSE,
)
_PROFILE_HINT = re.compile(r"ncu|nsight|prof|\.(csv|zip|gz|tgz|tar|xz|bz2|zst)$", re.IGNORECASE)
_LONGEST_NAME_BYTES = 160


def is_unrelated(name: str) -> bool:
    """Pictures, documents and source code, which are not worth a download."""
    return bool(_UNRELATED.search(name))


def suggests_profile(name: str) -> bool:
    return bool(_PROFILE_HINT.search(name) or side_of(name))


def words_of(name: str) -> frozenset[str]:
    """Give what a name says besides its run and its format: gemm_old.raw.csv says gemm."""
    return frozenset(without_run_words(re.sub(r"\.[A-Za-z].*", "", name)).split())


def find_part(name: str, cases: Iterable[frozenset[str]]) -> str | None:
    """Find the part of a run that a file holds: a rank, or the case whose words its name has."""
    own = words_of(name)
    fitting = [case for case in cases if case == own or (case < own and not "".join(case).isdigit())]
    return rank_in(name) or " ".join(sorted(max(fitting, key=len, default=()))) or None


def file_name(name: str) -> str:
    """A name that any file system takes, and that stays in its folder. The end, with the extension, is kept."""
    plain = re.sub(r'[/\\:*?"<>|]', "_", printable(name))
    return plain.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore").strip(". ") or "unnamed"


def distinct(name: str, taken: Container[str]) -> str:
    """The name, numbered as a browser would if another upload has it."""
    stem, dot, extension = name.partition(".")
    number, candidate = 1, name
    while candidate in taken:
        number += 1
        candidate = f"{stem} ({number}){dot}{extension}"
    return candidate
