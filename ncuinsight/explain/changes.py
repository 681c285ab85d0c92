"""What the programmer did or undid between two runs, in words."""

from ncuinsight.fixes import form_of
from ncuinsight.model.opportunities import Edit
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import capitalised, dimensions_text, in_sentence, quantity, speed_change
from ncuinsight.model.results import Comparison


def edit_gist(edit: Edit, before: Launch, after: Launch) -> str:
    """Give a clause without the effect, for a headline."""
    if edit.fix == "block-size" and before.block and after.block:
        return f"its blocks went from {dimensions_text(before.block)} to {dimensions_text(after.block)} threads"
    form = form_of(edit.flaw)
    return form.undone if edit.undone else form.done


def edit_summary(edit: Edit, pair: Comparison) -> str:
    """A lone edit's factor is the pair's own, and a difference within the noise is none: neither is quoted."""
    effect = f": {speed_change(edit.factor)}" if len(pair.changes) > 1 and pair.outcome != "unchanged" else ""
    return f"{capitalised(edit_gist(edit, pair.before.launch, pair.after.launch))}{_figure_text(edit)}{effect}."


def _figure_text(edit: Edit) -> str:
    for figure in edit.evidence:
        if figure.before is not None and figure.before != figure.value and edit.fix != "block-size":
            before, after = quantity(figure.before, figure.unit), quantity(figure.value, figure.unit)
            return f" ({in_sentence(figure.title)} went from {before} to {after})"
    return ""
