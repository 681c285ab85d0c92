"""Marks the keywords, strings and comments of source lines, and escapes the rest."""

from collections.abc import Sequence

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, String, is_token_subtype

_CLASSES = ((Comment.Preproc, "k"), (Comment, "c"), (Keyword, "k"), (Name.Builtin, "b"), (String, "s"))


def highlight(lines: Sequence[str], file: str) -> list[Markup]:
    """Give a line of HTML for each line. The lines hold no control characters."""
    marked: list[list[str]] = [[]]
    for _, token, text in _choose_lexer(file).get_tokens_unprocessed("\n".join(lines) + "\n"):
        name = next((name for kind, name in _CLASSES if is_token_subtype(token, kind)), None)
        for place, piece in enumerate(text.split("\n")):
            if place:
                marked.append([])
            marked[-1].append(f'<i class="{name}">{escape(piece)}</i>' if name and piece else escape(piece))
    return [Markup("".join(pieces)) for pieces in marked[: len(lines)]]


def _choose_lexer(file: str) -> Lexer:
    """Import only the one that is needed: Pygments' own search by file name takes longer than a page does."""
    if file.endswith(".py"):
        from pygments.lexers.python import PythonLexer

        return PythonLexer()
    from pygments.lexers.c_like import CudaLexer

    return CudaLexer()  # type: ignore[no-untyped-call]
