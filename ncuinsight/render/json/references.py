"""How the parts of a report point to its kernels."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from ncuinsight.model.results import KernelResult
from ncuinsight.render.json.keys import Json, about


class KernelReferenceJson(Struct):
    id: Annotated[int | None, about("The kernel's place in kernels[], from 0.")]
    name: Annotated[str, about("The full name.")]


class References:
    def __init__(self, kernels: Sequence[KernelResult]) -> None:
        self._places = {id(kernel): place for place, kernel in enumerate(kernels)}

    def to(self, kernel: KernelResult) -> Json:
        """Give the values of `id` and `name`."""
        return {"id": self._places.get(id(kernel)), "name": kernel.launch.kernel}
