"""What the programmer did between two runs, and the share of the change in time that each edit accounts for."""

import math

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.fixes import FIXES, block_size, debug_build, less_work, more_blocks
from ncuinsight.fixes.fix import Fix
from ncuinsight.fixes.sizing import is_sound, join, opportunity_of
from ncuinsight.model.findings import Confidence, least_sure
from ncuinsight.model.opportunities import OCCUPANCY_FIXES, Edit, Flaw
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.predict import predict
from ncuinsight.perf.tiles import kind_of

_WORTH_A_WORD = 0.05
_LEAST_WEIGHT = 0.01  # as a logarithm: any edit may explain what no other does
_UNSIZED_WEIGHT = 0.15
_UNEXPLAINED = 2  # a factor by which the model seldom errs


class _Sign(Struct, frozen=True):
    """An edit that the counters show. `weight` is the logarithm of the factor that the model expects of it."""

    fix: Fix
    undone: bool
    flaw: Flaw | None
    weight: float


def changes_of(pair: Pair) -> tuple[Edit, ...]:
    """List the edits between two runs of one job, the largest effect first. Their factors multiply to the speedup."""
    return pair.once(_find_changes)


def _find_changes(pair: Pair) -> tuple[Edit, ...]:
    if not pair.speedup or not is_sound(pair.before) or not is_sound(pair.after):
        return ()
    signs = _signs(pair)
    effects = _share_out(math.log(pair.speedup), signs)
    edits = [_edit(pair, sign, math.exp(effect), len(signs)) for sign, effect in zip(signs, effects, strict=True)]
    return tuple(sorted(edits, key=lambda edit: -abs(math.log(edit.factor))))


def _signs(pair: Pair) -> list[_Sign]:
    # An edit that went the way of the time is the one meant, so that direction is read first.
    directions = [(False, pair), (True, Pair(pair.after, pair.before))]
    if (pair.speedup or 1) < 1:
        directions.reverse()
    for undone, way in directions:
        if debug_build.was_made(way):  # every other counter moves with it
            return [_sign(debug_build.FIX, way, undone)]
    if pair.resized and not pair.before.once(kind_of):  # a thread's share of the loads and the caches follows from it
        return [_sign(block_size.FIX, pair, undone=False)]
    signs: list[_Sign] = []
    for undone, way in directions:
        found: list[_Sign] = []
        for fix in FIXES:
            if not _is_explained(fix, [*signs, *found], opposed=bool(signs)) and fix.shows_in(way):
                found.append(_sign(fix, way, undone and fix is not block_size.FIX))
        if found and _is_unexplained(math.log(way.speedup or 1), sum(sign.weight for sign in found)):
            found += _find_overlooked(way, found, undone)
        # A flaw that came with a gain, and costs nothing, is not worth a word.
        signs += _weigh_together(way, [sign for sign in found if not signs or sign.weight >= _WORTH_A_WORD], undone)
    return signs


def _is_unexplained(measured: float, expected: float) -> bool:
    """Both are logarithms."""
    return measured - expected > min(math.log(_UNEXPLAINED), _UNSIZED_WEIGHT + 2 * expected)


def _find_overlooked(way: Pair, found: list[_Sign], undone: bool) -> list[_Sign]:
    """The gain is far more than these edits give, so a costly flaw that went with them was an edit of its own."""
    counted = {*OCCUPANCY_FIXES, less_work.ID, *(sign.fix.id for sign in found)}
    for sign in found:
        if sign.flaw is None and sign.fix.forms[""].rebuilds:  # it was not sized, and may have given any gain
            counted.update(sign.fix.brings)
    signs = (_sign(fix, way, undone) for fix in FIXES if fix.id not in counted and fix.shows_in(way))
    return [sign for sign in signs if sign.weight > _UNSIZED_WEIGHT]


def _is_explained(fix: Fix, signs: list[_Sign], *, opposed: bool) -> bool:
    """Whether another edit brings these signs along. The price of an edit does not explain that edit away."""
    if fix is less_work.FIX:  # which is all that can be said where no edit of the code shows
        return opposed or any(sign.fix.id not in OCCUPANCY_FIXES or sign.weight > _UNSIZED_WEIGHT for sign in signs)
    for sign in signs:
        if opposed and fix.price == sign.fix.id:
            continue
        if fix is sign.fix or fix.id in sign.fix.brings:
            return True
    return False


def _sign(fix: Fix, way: Pair, undone: bool) -> _Sign:
    found = opportunity_of(way.before, fix)
    if found is None:
        return _Sign(fix, undone, None, _WORTH_A_WORD)
    weight = max(_LEAST_WEIGHT, math.log(found.expected)) if found.expected else _UNSIZED_WEIGHT
    return _Sign(fix, undone, found.flaw, weight)


def _weigh_together(way: Pair, signs: list[_Sign], reverse: bool) -> list[_Sign]:
    """One flaw can hide another, so each weighs the mean of what it gives first and what it gives last."""
    if any(sign.fix is more_blocks.FIX for sign in signs):
        signs = [sign if sign.fix is more_blocks.FIX else _without_larger_grid(way, sign) for sign in signs]
    changes = {sign.fix.id: sign.flaw.change for sign in signs if sign.flaw and sign.flaw.change}
    whole = predict(way.before.limits, join(*changes.values())) if len(changes) > 1 else None
    weighed = []
    for sign in signs:
        weight = sign.weight
        if whole and sign.fix.id in changes:
            rest = predict(way.before.limits, join(*(one for fix, one in changes.items() if fix != sign.fix.id)))
            weight = (weight + max(0.0, math.log(whole.speedup / (rest or whole).speedup))) / 2
        weighed.append(replace(sign, weight=-weight if reverse else weight))
    return weighed


def _without_larger_grid(way: Pair, sign: _Sign) -> _Sign:
    """A warp for each row also fills the GPU, which must not count twice where more blocks are an edit themselves."""
    if not (sign.flaw and sign.flaw.change and sign.flaw.change.grid > 1):
        return sign
    change = replace(sign.flaw.change, grid=1.0, stragglers=1.0)
    alone = predict(way.before.limits, change)
    weight = max(_LEAST_WEIGHT, math.log(alone.speedup)) if alone else sign.weight
    return replace(sign, flaw=replace(sign.flaw, change=change), weight=weight)


def _share_out(measured: float, signs: list[_Sign]) -> list[float]:
    """Logarithms that add up to the measured one. Edits that went the way of the time share the model's error."""
    expected = [sign.weight for sign in signs]
    sharing = [abs(one) if one * measured > 0 else 0.0 for one in expected]
    if not any(sharing):
        sharing = [abs(one) for one in expected]
    error = measured - sum(expected)
    return [one + error * part / sum(sharing) for one, part in zip(expected, sharing, strict=True)]


def _edit(pair: Pair, sign: _Sign, factor: float, edits: int) -> Edit:
    sure = least_sure(_confidence(pair, sign, factor, edits), pair.surest)
    return Edit(sign.flaw or Flaw(sign.fix.id), factor, sign.undone, sure, pair.evidence(*sign.fix.measures))


def _confidence(pair: Pair, sign: _Sign, factor: float, edits: int) -> Confidence:
    """Confirmed where a counted waste went, alone, and the model expects at least a good part of the effect."""
    effect, expected = math.copysign(1, sign.weight) * math.log(factor), abs(sign.weight)
    if sign.fix is debug_build.FIX:
        return "confirmed"
    # The occupancy fixes are read off the launch itself; but a block size may have come with other code.
    is_sole_difference = sign.fix.id in OCCUPANCY_FIXES
    if sign.fix is block_size.FIX:
        is_sole_difference = pair.resized or pair.same_code
    if not -_UNSIZED_WEIGHT < effect < 4 * expected + _UNSIZED_WEIGHT and not is_sole_difference:
        return "possible"
    if edits == 1 and sign.flaw and sign.fix.counted and 0 < effect < 2 * expected:
        return "confirmed"
    return "likely"
