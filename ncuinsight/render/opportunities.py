"""A kernel's opportunities, as passages and as a chart."""

import math
from collections.abc import Iterator

from ncuinsight.explain.limits import limit_text
from ncuinsight.explain.opportunities import advice_text, summary_text, symptom_text, title_of
from ncuinsight.model.estimates import PAYS, Estimate
from ncuinsight.model.opportunities import Opportunity, Together
from ncuinsight.model.quantities import in_sentence, listing, roughly, span_text
from ncuinsight.model.results import KernelResult
from ncuinsight.render import labels
from ncuinsight.render.bars import Bar, Chart, Row
from ncuinsight.render.document import Block, Bullets, Paragraph, Strong
from ncuinsight.render.sections import filled_table, name

_MOST_PLACES = 2
_LEAST_SPAN = 2.0  # the chart reaches at least this speedup, so that a small gain looks small
_MARGIN = 1.1
_NO_LOSS = 0.975  # is printed as 1x
_MOST_TICKS = 6
_TOGETHER = "All together"


def passages(kernel: KernelResult, rows: int) -> Iterator[Block]:
    """The best opportunities side by side, if there is a choice; then what the next step has not said of each."""
    together = all_together(kernel)
    named = (kernel.answer.fix, *(together.fixes if together else ()))
    shown = [entry for place, entry in enumerate(kernel.opportunities) if place < rows or entry.fix in named]
    tabled = len(shown) > 1 and _has_a_gain(kernel)
    if tabled:
        cells = [[title_of(entry.fix), *_gain_cells(entry.estimate), _places(entry)] for entry in shown]
        if together:
            cells.append([_TOGETHER, *_gain_cells(together.estimate), ""])
        yield filled_table(("Fix", "Gain", "Range", "Next limit", "Where"), cells, numeric=(1,))
    lines = [
        (
            Strong(f"{title_of(entry.fix)} ({entry.confidence}):"),
            symptom_text(entry) if tabled and entry.pays and not entry.flaw.conditional else summary(entry, kernel),
            advice(entry, kernel),
            *(("See", _places(entry)) if entry.locations and not tabled else ()),
        )
        for entry in shown
    ]
    if lines:
        yield Bullets(lines)
    if note := out_of_reach(kernel):
        yield Paragraph([note])


def out_of_reach(kernel: KernelResult) -> str:
    """Names the fixes that only the authors of a library or a compiler can make."""
    titles = [in_sentence(title_of(entry.fix)) for entry in kernel.opportunities if not entry.actionable]
    if not titles:
        return ""
    return f"Its caller cannot make these fixes, which take an edit inside the kernel: {listing(titles)}."


def summary(entry: Opportunity, kernel: KernelResult) -> str:
    """Without the gain, if the next step gives that."""
    if entry.fix == kernel.answer.fix and entry.pays:
        return symptom_text(entry)
    return summary_text(entry, kernel.decision)


def advice(entry: Opportunity, kernel: KernelResult) -> str:
    """Also for a fix that may lose: its summary says to time it."""
    wanted = entry.worth_trying or (entry.actionable and entry.pays)
    return advice_text(entry, kernel.launch) if wanted and entry.fix != kernel.answer.fix else ""


def chart(kernel: KernelResult) -> Chart | None:
    """Each fix's range with its estimate, on a log scale that starts at or below 1x."""
    gains = [(title_of(entry.fix), entry.estimate, entry.fix) for entry in kernel.opportunities if entry.estimate]
    if together := all_together(kernel):
        gains.append((_TOGETHER, together.estimate, _TOGETHER))
    if not gains or not _has_a_gain(kernel):
        return None
    least = min(1.0, *(gain.low for _, gain, _ in gains)) / _MARGIN
    most = max(_LEAST_SPAN, *(gain.high for _, gain, _ in gains)) * _MARGIN

    def at(speedup: float) -> float:
        return 100 * math.log(speedup / least) / math.log(most / least)

    rows = []
    for title, gain, fix in gains:
        safe = gain.speedup >= PAYS and gain.low >= _NO_LOSS
        bar = Bar("gain" if safe else "before", at(gain.high) - at(gain.low), at(gain.low), at(gain.speedup))
        advised = fix == kernel.answer.fix
        figures = f"{roughly(gain.speedup)} ({span_text(gain.low, gain.high)})"
        rows.append(Row(f"{title} (next step)" if advised else title, figures, [bar], strong=advised))
    stride = math.ceil(math.log2(most / least) / _MOST_TICKS)
    powers = range(math.ceil(math.log2(least)), math.floor(math.log2(most)) + 1)
    ticks = [(at(2.0**power), f"{2.0**power:g}x") for power in powers if power % stride == 0]
    joined = f" “{_TOGETHER}” is the same model with their changes made at once." if together else ""
    return Chart(rows, f"The speedup from each fix alone, on a log scale.{joined}", ticks)


def all_together(kernel: KernelResult) -> Together | None:
    if kernel.together and kernel.together.beats_each:
        return kernel.together
    return None


def _has_a_gain(kernel: KernelResult) -> bool:
    return any(entry.pays for entry in kernel.opportunities) or all_together(kernel) is not None


def _gain_cells(gain: Estimate | None) -> tuple[str, str, str]:
    if gain is None:
        return "not sized", labels.MISSING, ""
    return roughly(gain.speedup), span_text(gain.low, gain.high), limit_text(gain.next_limit)


def _places(entry: Opportunity) -> str:
    places = ", ".join(labels.place(location) for location in entry.locations[:_MOST_PLACES])
    return name(places) if places else ""
