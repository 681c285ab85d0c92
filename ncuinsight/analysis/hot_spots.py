"""The source lines or instructions that cause the stalls behind a finding."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from ncuinsight.model.code import Code, Executed
from ncuinsight.model.findings import Finding
from ncuinsight.model.results import HotSpot

_MOST_SHOWN = 5
_LEAST_SHARE_PCT = 3
_LEAST_SAMPLES = 100  # with fewer, the ranking is chance


def hot_spots(findings: Sequence[Finding], code: Code | None) -> tuple[HotSpot, ...]:
    finding = next((finding for finding in findings if finding.stalls), None)
    executed = code.executed if code else ()
    total = sum(sum(one.caused.values()) for one in executed)
    if finding is None or total < _LEAST_SAMPLES:
        return ()
    places: dict[Hashable, list[Executed]] = defaultdict(list)
    for one in executed:
        if one.caused:
            places[one.source or one.instruction.offset].append(one)
    spots = [_spot(finding, place, total) for place in places.values()]
    # The finding's own stalls choose the lines; each is then shown with all its samples.
    spots.sort(key=lambda spot: -spot.share_pct * spot.stall_pct)
    chosen = [spot for spot in spots[:_MOST_SHOWN] if spot.share_pct * spot.stall_pct / 100 >= _LEAST_SHARE_PCT]
    return tuple(sorted(chosen, key=lambda spot: -spot.share_pct))


def _spot(finding: Finding, place: list[Executed], total: int) -> HotSpot:
    counts = Counter({reason: sum(one.caused.get(reason, 0) for one in place) for reason in finding.stalls})
    stall, stalled = counts.most_common(1)[0]
    worst = max(place, key=lambda one: one.caused.get(stall, 0))
    samples = sum(sum(one.caused.values()) for one in place)
    shares = 100 * samples / total, 100 * stalled / samples
    row, (file, line, text) = worst.instruction, worst.source or (None, None, None)
    return HotSpot(finding.rule, stall, *shares, row.sass, file, line, text, row.offset)
