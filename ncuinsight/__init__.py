"""What would make a CUDA kernel faster, and why a change did or did not, from Nsight Compute profiles."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ncuinsight.api import Report, analyze, compare
    from ncuinsight.api.history import HistoryReport, history
    from ncuinsight.capture.marker import step
    from ncuinsight.errors import InputError
    from ncuinsight.loaders import load
    from ncuinsight.model.profile import Launch, Profile
    from ncuinsight.render.json.schema import schema

__all__ = [
    "HistoryReport",
    "InputError",
    "Launch",
    "Profile",
    "Report",
    "analyze",
    "compare",
    "history",
    "load",
    "schema",
    "step",
]

# Imported on first use: --help and the worker processes pass through this file and need none of them.
_HOMES = {
    "HistoryReport": "api.history",
    "InputError": "errors",
    "Launch": "model.profile",
    "Profile": "model.profile",
    "Report": "api",
    "analyze": "api",
    "compare": "api",
    "history": "api.history",
    "load": "loaders",
    "schema": "render.json.schema",
    "step": "capture.marker",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
