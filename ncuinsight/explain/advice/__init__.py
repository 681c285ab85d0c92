"""How to make a fix, in the terms of the language that the kernel was written in. A file per language.

A fix's own file has its advice for CUDA C++, which also serves a language of the user's that has none for it.
Code in a sentence has no spaces but between a call's arguments, so that a comment sets each piece as one code span.
"""

from typing import Protocol

from ncuinsight.code import read_code
from ncuinsight.explain.advice import column_major, cuda, cupy, inductor, library, numba, triton
from ncuinsight.fixes import FIXES_BY_ID
from ncuinsight.fixes.in_code import name_access
from ncuinsight.model.decision import Bound
from ncuinsight.model.names.languages import Language, language_of
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch


class _Advisor(Protocol):
    def advise_on_flaw(self, flaw: Flaw, launch: Launch) -> str | None: ...

    def advise_on_bound(self, bound: Bound, launch: Launch) -> str: ...


_SCATTERED = 2  # times the ideal sectors
_WORDED_IN_C = ("pipeline", "alignment", "unroll", "smaller-code", "pack-tables")
_ADVISORS: dict[Language, _Advisor] = {
    "cuda": cuda,
    "triton": triton,
    "numba": numba,
    "cupy": cupy,
    "inductor": inductor,
    "library": library,
}


def _choose_advisor(launch: Launch) -> _Advisor:
    language = language_of(launch)
    return column_major if language == "cuda" and column_major.is_column_major(launch) else _ADVISORS[language]


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    """Say how to make the fix; None where its user cannot, because the code is a library's or a compiler's."""
    advice = _choose_advisor(launch).advise_on_flaw(flaw, launch)
    if advice or not is_editable(launch):
        return advice
    if flaw.fix in _WORDED_IN_C:
        return FIXES_BY_ID[flaw.fix].meaning
    return cuda.advise_on_flaw(flaw, launch)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    """Say what is left to try for a kernel in which no fix pays."""
    code = read_code(launch) if bound in ("cache", "dram") else None
    slowest = max(code.accesses, key=lambda access: access.stalls_pct, default=None) if code else None
    if slowest and slowest.pattern in ("gather", "chase") and slowest.sectors > _SCATTERED * slowest.ideal_sectors:
        return (
            f"The longest wait is for {name_access(slowest)}, whose addresses come from the data, so that each thread "
            "takes a sector of its own. Only ordering the data, so that neighbouring threads get nearby addresses, or "
            "making fewer such accesses would help."
        )
    return _choose_advisor(launch).advise_on_bound(bound, launch)


def is_editable(launch: Launch) -> bool:
    """Whether the user wrote the kernel."""
    return language_of(launch) in ("cuda", "triton", "numba")
