"""Whether a busy unit does useful work."""

from ncuinsight.fixes import FIXES
from ncuinsight.fixes.sizing import opportunity_of
from ncuinsight.model.estimates import CLEAR_GAIN, UnitLoad
from ncuinsight.model.opportunities import Opportunity
from ncuinsight.perf.run import Run


def waste_in(run: Run, load: UnitLoad) -> list[Opportunity]:
    """List the flaws whose fixes would take much of this unit's work away."""
    flaws = (found for fix in FIXES if fix.removes_waste and (found := opportunity_of(run, fix)))
    return [one for one in flaws if one.flaw.change and one.flaw.change.work.get(load.unit, 1.0) < 1 / CLEAR_GAIN]
