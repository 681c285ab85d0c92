"""What people write above a pasted run: "Before:", "### v2", "$ ncu ./app_old"."""

import re

from ncuinsight.loaders.disclosure import Title
from ncuinsight.model.run_labels import is_bare_label, names_a_run, side_of, without_repeat_number

_FENCE = re.compile(r"```+|~~~+|\{(?:code|noformat)\b|</?pre>")
_HEADING = re.compile(r"(#{1,6}) |h(\d)\. ")
_MARKED = re.compile(r"\*\*|__|[=-]{2,}>? ?\w|<summary>|<b>|<h\d>|\[.*\]$|.*:\W*$")
_TITLE = re.compile(r"#{2,6} |h\d\. |\*\*.+\*\*:?$|.*<(?:summary|b|strong|h\d)>")
_COMMAND = re.compile(r"[$%+] |\S+@\S+[$#] ")
_POINTS_BACK = re.compile(r"(?i)[(_* ]*(?:[\^↑⬆]|(?:the )?above\b|that (?:was|is)\b).*[^:]$")
_NOT_PROSE = re.compile(r"  |[|\t]|\S[,;]\S|\w[(<]")
_FROM_NCU = re.compile(r"Warning: Data collection|Note: The shown|NVTX |Device \d+, CC|<default domain>|<\d+,")
_TAGS = re.compile(r"</?(?:details|summary|b|strong|p|h\d|br|code|pre)>|##\[group\]|::group::")
_MOST_WORDS_UNMARKED = 5
_FEWEST_WORDS_IN_A_SENTENCE = 3
_LONGEST_LINE = 400

Caption = tuple[str, ...]  # the headings that a run stands under, then the line above it


class Captions:
    """Follows the lines that no reader takes. `label` is for the launches that begin from here on.

    A rank's captions have those of the log's untagged lines as their `outer` ones.
    """

    def __init__(self, outer: "Captions | None" = None) -> None:
        self.in_a_log = False  # where the lines between results are the program's, and not someone's prose
        self.from_below: dict[int, str] = {}  # by block, a line such as "^ before" that follows it
        self._outer = outer
        self._fences = 0
        self._taken_block: int | None = None
        self._repeat = False
        self._headings: list[tuple[int, str]] = []  # with their levels
        self._caption = self._last_line = self._last_run = ""
        self._used = False

    @property
    def label(self) -> Caption:
        outer = self._outer._last_run if self._outer else ""
        return tuple(filter(None, (outer, *(heading for _, heading in self._headings), self._caption)))

    @property
    def block(self) -> int:
        """Differs from one fenced block to the next, unless captions such as "Run 2" call them repeats."""
        return -1 if self._repeat else self._fences

    def take(self) -> Caption:
        self.end_of_prose(fewest_words=1)
        self._used, self._taken_block = True, self.block
        return self.label

    def feed(self, line: str) -> None:
        text = line.strip()
        if len(text) > _LONGEST_LINE or _FROM_NCU.match(text):
            return
        if line.startswith("  ") and not (
            _FENCE.match(text) or (_is_short(text) and (side_of(text) or is_bare_label(text)))
        ):
            return  # ncu indents all that it prints
        heading = _HEADING.match(text)
        if _FENCE.match(text):
            self._fences += 1
            title = re.search(r'title="?([^"}|]+)', text)
            if caption := title[1] if title else self._last_line:
                self._set(caption)
            self._last_line = ""
        elif heading and self._fences % 2 == 0:  # inside a fence it is a comment
            self._set_heading(int(heading[2] or len(heading[1])), text)
        elif self._taken_block == self._fences - 1 and _POINTS_BACK.match(text) and names_a_run(text):
            self.from_below[self._fences - 1] = as_caption(text)
        elif heading or _MARKED.match(text) or _COMMAND.match(text) or _is_short_label(text):
            self._set(text)
            self._last_line = ""
        else:
            self._last_line = text

    def end_of_prose(self, fewest_words: int = _FEWEST_WORDS_IN_A_SENTENCE) -> None:
        """Results follow. A sentence right above them is their caption, and never that of a later block."""
        text, self._last_line = self._last_line, ""
        words = len(text.split())
        if words < fewest_words or _NOT_PROSE.search(text):
            return
        if words >= _FEWEST_WORDS_IN_A_SENTENCE and text[0].islower():
            return  # the rest of a line that a terminal wrapped
        if not self.in_a_log or side_of(text):
            self._set(text)

    def _set_heading(self, level: int, text: str) -> None:
        """In "## After" and then "## Profile", with no results between them, the first still holds."""
        heading = self._note(text)
        if self._used or names_a_run(heading):
            self._caption = ""
            self._headings = [above for above in self._headings if above[0] < level]
        else:
            self._caption = self._caption if names_a_run(self._caption) else ""
            self._headings = [above for above in self._headings if above[0] < level or names_a_run(above[1])]
        self._headings.append((level, heading))
        self._used, self._last_line = False, ""

    def _set(self, text: str) -> None:
        """In "Before:" and then "I get this:", the first line is the one that counts."""
        caption = self._note(text)
        if caption and (self._used or not names_a_run(self._caption) or _outranks(text, self._caption)):
            self._caption, self._used = caption, False

    def _note(self, text: str) -> str:
        caption = as_caption(text)
        self._repeat = not caption and any(map(str.isdigit, text))
        if names_a_run(caption):
            self._last_run = caption
        return caption


def _is_short(text: str) -> bool:
    return len(text.split()) <= _MOST_WORDS_UNMARKED


def _is_short_label(text: str) -> bool:
    """Unlike a row of the program's own table."""
    return _is_short(text) and not re.search(r"\S[,;]\S", text) and names_a_run(text)


def _outranks(text: str, earlier: str) -> bool:
    """Of two that name a run, the plainer is the label, or else the shorter. The other is a remark."""
    caption = as_caption(text)
    if is_bare_label(caption) and not is_bare_label(earlier):
        return True
    if not names_a_run(caption) or (side_of(earlier) and not side_of(caption)):
        return False
    if _COMMAND.match(text):
        return bool(side_of(caption)) and not side_of(earlier)
    return len(caption.split()) <= max(len(earlier.split()), 2)


def as_caption(text: str) -> str:
    """The line without its markup and repeat number."""
    bare = _TAGS.sub("", re.sub(r"^h\d\. ", "", text))
    caption = " ".join(without_repeat_number(bare.replace("`", "")).strip(" \t\n#*_=:-/[]<>$%+^.").split())
    return Title(caption) if _TITLE.match(text) else caption
