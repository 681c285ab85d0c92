"""Attention runs on a back end that is not the fastest for this GPU."""

from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.gpu.products import version_of
from ncuinsight.model.names.calls import attention_backend
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.calls import estimate_call
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.roofs import active_share
from ncuinsight.perf.run import Run
from ncuinsight.perf.tiles import TENSOR_PCT

ID = "other-backend"
# Each one's time for a call that fills an H200, against cuDNN's: the medians of the shapes in benchmarks/edits.
_TIMES = {"efficient": 3.3, "flash": 1.8, "cudnn": 1.0}
_WITH_WARPGROUPS = {(9, 0), (10, 0), (10, 3)}  # of these, only cuDNN uses wgmma and tcgen05


def find(run: Run) -> Flaw | None:
    """A call with few queries leaves SMs idle too, which the better back ends fill by splitting the keys."""
    backend, version = attention_backend(run.launch.kernel), version_of(run.launch)
    best = "cudnn" if version in _WITH_WARPGROUPS else "flash"
    if backend is None or version is None or version < (8, 0) or _TIMES[backend] <= _TIMES[best]:
        return None
    active = (active_share(run.launch) or 1.0) + run.limits.ramp_share
    estimate = estimate_call(run, min(1.0, active) * _TIMES[best] / _TIMES[backend])
    return Flaw(ID, None, "likely", best, evidence=run.evidence(TENSOR_PCT), estimate=estimate)


def was_made(pair: Pair) -> bool:
    before, after = (attention_backend(run.launch.kernel, tuned=True) for run in (pair.before, pair.after))
    return before is not None and after is not None and _TIMES[after] < _TIMES[before]


FIX = Fix(
    ID,
    "Another back end",
    "Make the library choose the attention kernel that suits this GPU.",
    forms={
        "": Form(
            action="choosing another attention back end",
            flaw="the attention back end",
            done="attention now runs on a newer back end",
            undone="attention now runs on an older back end",
            symptoms=("Another back end's attention kernel makes more of this GPU's tensor cores.",),
            advice="Run the attention on cuDNN or FlashAttention.",
        )
    },
    measures=(TENSOR_PCT, "grid_size"),
    for_calls=Variant(find, was_made),
    brings=("more-blocks",),
)
