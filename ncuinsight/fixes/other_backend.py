"""Attention runs on a back end that is not the fastest for this GPU."""

from msgspec.structs import replace

from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.gpu.products import version_of
from ncuinsight.model.names.calls import attention_backend, has_dropout, may_have_wide_heads
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.calls import estimate_call
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import active_share
from ncuinsight.perf.run import Run
from ncuinsight.perf.tensor import tensor_operations
from ncuinsight.perf.tiles import TENSOR_PCT

ID = "other-backend"
# Each one's time for a call that fills an H200, against cuDNN's: the medians of the shapes in benchmarks/edits.
_TIMES = {"efficient": 3.3, "flash": 1.8, "cudnn": 1.0}
_ONE_TILE = 4 * 64**3  # the operations of 64 queries with 64 keys, as in a window of a vision model
_WITH_WARPGROUPS = {(9, 0), (10, 0), (10, 3)}  # of these, only cuDNN uses wgmma and tcgen05


def find(run: Run) -> Flaw | None:
    """A call with few queries leaves SMs idle too, which the better back ends fill by splitting the keys."""
    kernel, version = run.launch.kernel, version_of(run.launch)
    backend, best = attention_backend(kernel), "cudnn" if version in _WITH_WARPGROUPS else "flash"
    if backend is None or version is None or version < (8, 0) or _TIMES[backend] <= _TIMES[best]:
        return None
    if has_dropout(kernel) or 0 < tensor_operations(run.launch) <= _ONE_TILE * (run.get("grid_size") or 0):
        return None  # the products are not what takes its time, and cuDNN was measured to lose
    active = (active_share(run.launch) or 1.0) + run.limits.ramp_share
    estimate = estimate_call(run, min(1.0, active) * _TIMES[best] / _TIMES[backend])
    flaw = Flaw(ID, None, "likely", best, evidence=run.evidence(TENSOR_PCT), estimate=estimate)
    return replace(flaw, conditional=best == "flash" or may_have_wide_heads(kernel))  # PyTorch tries flash first


def was_made(pair: Pair) -> bool:
    before, after = (attention_backend(run.launch.kernel, tuned=True) for run in (pair.before, pair.after))
    return before is not None and after is not None and _TIMES[after] < _TIMES[before]


_FORM = Form(
    action="choosing another attention back end",
    flaw="the attention back end",
    done="attention now runs on a newer back end",
    undone="attention now runs on an older back end",
    symptoms=("Another back end's attention kernel makes more of this GPU's tensor cores.",),
    advice="Run the attention on cuDNN or FlashAttention.",
    condition="its heads are at most 256 wide",
)
FIX = Fix(
    ID,
    "Another back end",
    "Make the library choose the attention kernel that suits this GPU.",
    forms={"": _FORM, "flash": replace(_FORM, condition=f"{_FORM.condition}, and any mask is causal")},
    measures=(TENSOR_PCT, "grid_size"),
    for_calls=Variant(find, was_made),
    brings=("more-blocks",),
)
