"""The Jinja environment for the package's templates."""

import shlex
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, FileSystemBytecodeCache
from markupsafe import Markup

from ncuinsight.explain.occupancy import needs_text
from ncuinsight.model import quantities
from ncuinsight.render.code_spans import with_code
from ncuinsight.sanitise import clip, printable

# Installed, the templates are inside the package. In a clone, which Python may find first, they are beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
_FOLDER = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.with_name("templates")


def asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


class _CompiledTemplates(FileSystemBytecodeCache):
    """Kept beside the templates, as Python keeps its own: compiling them takes longer than filling them in."""

    def __init__(self) -> None:
        super().__init__(str(_FOLDER / "__pycache__"), f"%s.jinja-{jinja2.__version__}.{sys.implementation.cache_tag}")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a read-only installation is only slower
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    """Escapes for HTML whatever a template prints."""
    jinja = Environment(
        loader=FileSystemLoader(_FOLDER),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    jinja.filters.update(number=quantities.number, percent=quantities.percent, times=quantities.times, clip=clip)
    jinja.filters.update(roughly=quantities.roughly, capitalised=quantities.capitalised, shell=shlex.join)
    jinja.filters.update(with_code=with_code, in_sentence=quantities.in_sentence)
    jinja.filters.update(metric_of=lambda key, kernel: kernel.launch.get(key))
    jinja.globals.update(counted=quantities.counted, listing=quantities.listing, needs_text=needs_text)
    return jinja


def _printed(value: object) -> object:
    if isinstance(value, float):  # coordinates: anything meant for reading has been through `quantities`
        return f"{round(value, 2):g}"
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value
