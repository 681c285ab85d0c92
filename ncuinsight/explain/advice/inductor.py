"""Advice for the Triton kernels that torch.compile generates, whose user edits the model or the compiler's options."""

from ncuinsight.explain.advice import library
from ncuinsight.model.decision import Bound
from ncuinsight.model.opportunities import Flaw
from ncuinsight.model.profile import Launch

_TUNE = (
    "Let Inductor search its tile sizes and num_warps: pass mode='max-autotune' to torch.compile, or set "
    "TORCHINDUCTOR_COORDINATE_DESCENT_TUNING=1."
)
_TUNED_FIXES = ("wider-loads", "local-memory", "block-size", "register-cap", "less-shared-memory", "fewer-warps")
_TEXTS = {
    **{fix: library.PYTORCH[fix] for fix in ("coalesce", "precision", "tensor-cores")},
    **dict.fromkeys(_TUNED_FIXES, _TUNE),
}


def advise_on_flaw(flaw: Flaw, launch: Launch) -> str | None:
    return flaw.pick(_TEXTS)


def advise_on_bound(bound: Bound, launch: Launch) -> str:
    if bound == "dram":
        return (
            "Move fewer bytes: remove the graph breaks that keep it from fusing with its neighbours "
            "(TORCH_LOGS=graph_breaks lists them). If its tensors are float32, keep them in bfloat16."
        )
    if bound == "launch":
        return "Use a larger batch; for the launch overhead, pass mode='reduce-overhead' to torch.compile."
    return _TUNE
