"""What a few counters show by themselves, in a capture that has little else."""

from dataclasses import dataclass
from typing import Literal

Access = Literal["load", "store", "ldmatrix", ""]
ACCESSES: tuple[Access, ...] = ("load", "store")


@dataclass(frozen=True, slots=True)
class CounterReading:
    """`flawed` is None where the figure alone cannot tell; `missing` are the catalogue keys that would."""

    topic: str
    access: Access
    value: float
    flawed: bool | None
    phrase: str  # the figure in words
    meaning: str = ""
    missing: tuple[str, ...] = ()
