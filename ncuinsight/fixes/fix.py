"""The form of a fix. Each fix's file fills one in, and all that reports say of its flaw derives from that."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from ncuinsight.fixes.locations import Locator
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.findings import Judgement, Role
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import counted, quantity
from ncuinsight.model.threshold import Threshold
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Measure, Run
from ncuinsight.perf.tiles import kind_of

Advice = str | Callable[[Flaw, Launch], str]


class Cause(Struct, frozen=True, eq=False):
    """A flaw as the reason for a kernel's time, or for the difference between two runs."""

    id: str
    title: str
    meaning: str
    gist: str  # a clause for a headline, about a run that has the flaw
    needs: tuple[str, ...]  # the catalogue metrics that settle it
    rule_out: Callable[[Run], str | None]  # quotes the figure that clears a run in which the flaw was not found
    experiment: str
    stalls: tuple[str, ...] = ()
    role: Role = "limit"
    outlasts_warps: bool = True  # more warps do not cure it, so it can be why they gained nothing
    follows_from: tuple[str, ...] = ()
    suspect: Callable[[Pair], Judgement] | None = None  # signs of it that only two runs together give


class Form(Struct, frozen=True):
    """One way in which a flaw shows, with its words.

    `action` and `flaw` can be a sentence's subject; `done` and `undone` are clauses about a pair's later run.
    The first of the `symptoms` whose {figures} are all known is used. `advice` is for CUDA C++, and for any language
    that has none of its own.
    """

    action: str
    flaw: str
    done: str
    undone: str
    symptoms: tuple[str, ...]
    advice: Advice
    condition: str = ""  # what the source must show, where a flaw is `conditional`; a clause after "only if"
    locate: Locator | None = None
    cause: Cause | None = None
    unit: str | None = None  # at which the flaw costs its time
    rebuilds: bool = False  # the fix reorganises the work or the data, so its range is wider


class Variant(Struct, frozen=True, eq=False):
    """How a flaw is found in a product of tiles or a tuned library's kernel. What is left out is the fix's own."""

    find: Callable[[Run], Flaw | None] | None = None
    was_made: Callable[[Pair], bool] | None = None
    forms: Mapping[str, Form] = field(default_factory=dict)  # their cause is that of the fix's form under ""
    assumes: str = ""  # what the model of tiles takes the fix to change


AS_IT_IS = Variant()


class Fix(Struct, frozen=True, eq=False):
    """One thing that a programmer can do to a kernel. `forms` needs an entry under "", for a flaw of no other form.

    A product of tiles, and a tuned library's kernel, get only the fixes that have a variant for them.
    """

    id: str
    title: str
    meaning: str
    forms: Mapping[str, Form]
    find: Callable[[Run], Flaw | None] | None = None
    was_made: Callable[[Pair], bool] | None = None  # whether the counters moved as this fix moves them
    measures: tuple[Measure, ...] = ()  # the evidence for a pair
    thresholds: tuple[Threshold, ...] = ()
    removes_waste: bool = False  # worth knowing of even while it costs nothing; other fixes could suit any kernel
    counted: bool = False  # the profile measures what it removes; for others, the calibration holds a typical edit
    brings: tuple[str, ...] = ()  # the fixes whose signs this edit brings along, which are then no edits of their own
    price: str | None = None  # the fix whose flaw this edit can bring in
    read_counters: Callable[[Run], Iterable[CounterReading]] | None = None  # for a capture of a few metrics
    assumes: str = ""  # what its estimate takes the edit to remove, so that a reader can check the factors
    for_tiles: Variant | None = None
    for_calls: Variant | None = None

    def suits(self, run: Run) -> bool:
        return self._choose_variant(run) is not None

    def find_flaw(self, run: Run) -> Flaw | None:
        variant = self._choose_variant(run)
        find = variant and (variant.find or self.find)
        return run.once(find) if find else None

    def shows_in(self, pair: Pair) -> bool:
        """Whether the later run of the pair has this fix, which the earlier one lacked."""
        variant = self._choose_variant(pair.before)
        was_made = variant and (variant.was_made or self.was_made)
        return was_made(pair) if was_made else False

    def _choose_variant(self, run: Run) -> Variant | None:
        return {None: AS_IT_IS, "tiles": self.for_tiles, "call": self.for_calls}[run.once(kind_of)]

    def form_of(self, flaw: Flaw) -> Form:
        if self.for_tiles and flaw.form in self.for_tiles.forms:
            return replace(self.for_tiles.forms[flaw.form], cause=self.forms[""].cause)
        return self.forms.get(flaw.form) or self.forms[""]

    def describe(self, flaw: Flaw) -> str:
        """Say in a sentence how the flaw shows, with its figures where the capture has them."""
        texts = {name: _Figure(value) for name, value in flaw.figures.items()}
        for sentence in self.form_of(flaw).symptoms:
            with suppress(KeyError):
                return sentence.format_map(texts)
        return ""


class _Figure(float):
    """In a symptom, {name:unit} gives the figure in that unit: %, x, byte, or a noun to count."""

    def __format__(self, unit: str) -> str:
        return quantity(float(self), unit) if unit in ("", "%", "x", "byte") else counted(float(self), unit)
