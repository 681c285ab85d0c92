"""The work of the tensor cores."""

from msgspec import Struct


class TensorWork(Struct, frozen=True):
    """A launch's matrix operations; a multiply-add is two. `type` is that of most of their inputs, such as BF16."""

    type: str
    element_bytes: float
    operations: float
    tflops: float
    peak_pct: float | None  # of the GPU's dense peak for that type, at the capture's clock
