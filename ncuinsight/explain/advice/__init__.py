"""How to make a fix, in the terms of the language that the kernel was written in. A file per language.

A fix's own file has its advice for CUDA C++, which also serves a language of the user's that has none for it.
Code in a sentence has no spaces but between a call's arguments, so that a comment sets each piece as one code span.
"""

from typing import Protocol

from ncuinsight.explain.advice import cuda, cupy, inductor, library, numba, triton
from ncuinsight.model.decision import Bound
from ncuinsight.model.names.languages import Language, language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch


class _Advisor(Protocol):
    def advise_on_flaw(self, flaw: Flaw, launch: Launch) -> str | None: ...

    def advise_on_bound(self, bound: Bound, launch: Launch) -> str: ...


_ADVISORS: dict[Language, _Advisor] = {
    "cuda": cuda,
    "triton": triton,
    "numba": numba,
    "cupy": cupy,
    "inductor": inductor,
    "library": library,
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    """Say how to make the fix; None where its user cannot, because the code is a library's or a compiler's."""
    advice = _ADVISORS[language_of(launch)].advise_on_flaw(flaw, launch)
    return advice or (cuda.advise_on_flaw(flaw, launch) if is_editable(launch) else None)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    """Say what is left to try for a kernel in which no fix pays."""
    return _ADVISORS[language_of(launch)].advise_on_bound(bound, launch)


def is_editable(launch: Launch) -> bool:
    """Whether the user wrote the kernel."""
    return language_of(launch) in ("cuda", "triton", "numba")
