"""What a few counters show by themselves, in a capture that has little else."""

from typing import Literal

from msgspec import Struct

Access = Literal["load", "store", "ldmatrix", ""]
ACCESSES: tuple[Access, ...] = ("load", "store")


class CounterReading(Struct, frozen=True):
    """`flawed` is None where the figure alone cannot tell; `missing` are the catalogue keys that would."""

    topic: str
    access: Access
    value: float
    flawed: bool | None
    phrase: str  # the figure in words
    meaning: str = ""
    missing: tuple[str, ...] = ()
