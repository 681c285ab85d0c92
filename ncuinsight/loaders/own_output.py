"""Recognises our own reports, which must never be taken for input."""

import re
from pathlib import Path

from ncuinsight.loaders.sources.decoding import cleaned, open_text

_SIGNATURE = re.compile(
    r"""^(?:\#\#\#\ |h3\.\ )?ncuinsight(?:\ \S{1,3}\ .*)?$  # the title of a comment or of the terminal view
      | "generator":\ "ncuinsight"
      | name="generator"\ content="ncuinsight""",
    re.MULTILINE | re.VERBOSE,
)


def is_own_output(path: Path, within: int = 300) -> bool:
    """Whether one of our formats starts within so many characters of the file's start."""
    with open_text(path) as file:
        return bool(_SIGNATURE.search("".join(cleaned(file.read(within).splitlines(keepends=True)))))
