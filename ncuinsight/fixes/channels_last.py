"""A depthwise convolution in NCHW runs on PyTorch's own kernel. For NHWC, cuDNN has a faster one."""

from ncuinsight.fixes.effects import NEW_SHAPE
from ncuinsight.fixes.fix import Fix, Form
from ncuinsight.model.names.calls import is_depthwise_in_nchw
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.calls import estimate_call
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import Run

ID = "channels-last"
_CUDNNS_TIME = 0.23  # of this kernel's: 0.20 to 0.29 in the three convolutions that were timed


def find(run: Run) -> Flaw | None:
    if not is_depthwise_in_nchw(run.launch.kernel):
        return None
    return Flaw(ID, None, "likely", estimate=estimate_call(run, _CUDNNS_TIME))


def was_made(pair: Pair) -> bool:
    return is_depthwise_in_nchw(pair.before.launch.kernel) and "nhwc" in pair.after.launch.kernel.lower()


FIX = Fix(
    ID,
    "Channels last",
    "Keep a convolution's tensors in NHWC, for which the library has faster kernels.",
    forms={
        "": Form(
            action="keeping the tensors in channels_last",
            flaw="the NCHW layout",
            done="its tensors are now in channels_last",
            undone="its tensors are no longer in channels_last",
            symptoms=("This is PyTorch's depthwise convolution for NCHW; for NHWC it calls cuDNN.",),
            advice="Keep the tensors in NHWC.",
        )
    },
    measures=("instructions", "dram_throughput_pct"),
    find=find,
    was_made=was_made,
    brings=(*NEW_SHAPE, "reuse", "wider-loads", "coalesce", "divergence"),
)
