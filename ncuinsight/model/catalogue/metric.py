"""One entry of the catalogue."""

from msgspec import Struct

OF_ELAPSED = "pct_of_peak_sustained_elapsed"
OF_ACTIVE = "pct_of_peak_sustained_active"


class Metric(Struct, frozen=True):
    """A quantity under our name for it.

    `unit` is the base unit: ns, hz, byte, byte/s, %, cycle, or empty for counts and ratios.
    `ncu_names` are its spellings across chips and versions; the first that a file holds wins.
    """

    key: str
    unit: str
    title: str
    ncu_names: tuple[str, ...]


def metric(key: str, unit: str, title: str, *ncu_names: str) -> Metric:
    return Metric(key, unit, title, ncu_names)
