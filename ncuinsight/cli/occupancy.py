"""`ncuinsight occupancy`: theoretical occupancy from a build log, or from figures given by hand."""

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import click

from ncuinsight.analysis.calculator import Question, answer
from ncuinsight.cli import output
from ncuinsight.errors import InputError
from ncuinsight.gpu.architectures import KIB, MAX_BARRIERS, ComputeCapability
from ncuinsight.model.profile import Build, Notice
from ncuinsight.render import calculator

_Command = Callable[..., None]


def _compute_capability(text: str) -> ComputeCapability:
    match = re.fullmatch(r"(?:sm_?|compute_)?(\d{1,2}?)\.?(\d)[af]?", text, re.IGNORECASE)
    if not match or (text.isdigit() and len(text) == 2 and text[0] == "1"):  # "12" could be 1.2 or 12.0
        raise ValueError
    return int(match[1]), int(match[2])


def _block_size(text: str) -> int:
    sides = [int(side) for side in re.split("[x,]", text.lower().strip("()"))]
    if len(sides) > 3 or min(sides) < 1:
        raise ValueError
    return math.prod(sides)


def _bytes(text: str) -> int:
    if match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(?:k|kb|kib)", text, re.IGNORECASE):
        return math.ceil(float(match[1]) * KIB)
    if not re.fullmatch(r"\d{1,9}|\d{1,3},\d{3}", text):  # the second is how the answers spell sizes
        raise ValueError
    return int(text.replace(",", ""))


def _carve_out(text: str) -> int | Fraction:
    """CUDA's attribute is a percentage, so a small bare number could be that, or KiB."""
    if match := re.fullmatch(r"(100|\d{1,2}) ?%", text):
        return Fraction(int(match[1]), 100)
    if 0 < (size := _bytes(text)) < KIB:
        raise ValueError
    return size


def _percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 0 < value <= 100:
        raise ValueError
    return value


def _parsed(
    flag: str, name: str, metavar: str, parse: Callable[[str], object], form: str, **settings: Any
) -> Callable[[_Command], _Command]:
    """An option whose error says what `form` its value takes."""

    def convert(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else parse(text.strip())
        except (ValueError, re.error) as error:
            raise click.BadParameter(f"{text!r} is not {form}") from error

    return click.option(flag, name, metavar=metavar, callback=convert, **settings)


_SIZE = "a size such as 49152 or 48KiB"
_PERCENT = "a percentage above 0 and up to 100"


@click.command("occupancy")
@click.argument("build_log", required=False)
@_parsed(
    "--cc",
    "compute_capability",
    "X.Y",
    _compute_capability,
    "a compute capability such as 8.6 or sm_86",
    help="The GPU's compute capability (default: what the log was built for).",
)
@_parsed(
    "--block",
    "block_size",
    "THREADS",
    _block_size,
    "a block size such as 256 or 16x16",
    required=True,
    help="Threads per block: 256, or 16x16.",
)
@click.option("--registers", metavar="N", type=click.IntRange(min=0), help="Registers per thread; replaces the log's.")
@_parsed(
    "--shared",
    "shared_bytes",
    "BYTES",
    _bytes,
    _SIZE,
    default="0",
    help="Shared memory per block. With a log, the dynamic part: it adds to the log's static part.",
)
@click.option(
    "--barriers", metavar="N", type=click.IntRange(0, MAX_BARRIERS), help="Barriers per block; replaces the log's."
)
@_parsed(
    "--carve-out",
    "carve_out",
    "SIZE",
    _carve_out,
    "a size such as 100KiB or a share such as 50%",
    help="The shared memory per SM that the program prefers: 100KiB, or 50% (default: as much as it can use).",
)
@_parsed("--observed", "observed_pct", "PCT", _percentage, _PERCENT, help="Say what would explain this occupancy.")
@_parsed("--target", "target_pct", "PCT", _percentage, _PERCENT, help="Say what it takes to reach this occupancy.")
@_parsed(
    "--kernel", "kernel", "REGEX", re.compile, "a regular expression", help="Keep only kernels whose name matches."
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="The default is text.")
def command(build_log: str | None, kernel: re.Pattern[str] | None, form: str, **figures: Any) -> None:
    """Work out theoretical occupancy, what limits it, and what it takes to raise it.

    BUILD_LOG is what `nvcc -Xptxas -v -Xnvlink -v` printed, or - for standard input. Without one, give --cc and
    --registers.
    """
    if kernel and build_log is None:
        raise click.UsageError("--kernel chooses from a BUILD_LOG, and none is given.")
    question = Question(**figures)
    builds, notices = ((), ()) if build_log is None else _read(build_log, kernel)
    results, more = answer(question, builds)
    warnings = [*notices, *more, *_fractions(question)]
    for warning in warnings:
        output.tell(f"Warning: {warning.message} [{warning.code}]")
    if form == "json":
        from ncuinsight.render.json.calculator import to_json

        output.print_result(to_json(results, warnings), document=True)
    else:
        output.print_result(calculator.to_text(results, width=output.terminal_width()))


def _fractions(question: Question) -> list[Notice]:
    """nvprof prints occupancy as a fraction, and no launch's theoretical occupancy is as low as 1%."""
    return [
        Notice("fraction-for-percent", f"{flag} {pct:g} is read as {pct:g}%. If it is a fraction, give {100 * pct:g}.")
        for flag, pct in (("--observed", question.observed_pct), ("--target", question.target_pct))
        if pct is not None and pct <= 1
    ]


def _read(path: str, kernel: re.Pattern[str] | None) -> tuple[Sequence[Build], Sequence[Notice]]:
    from ncuinsight.loaders import load  # figures given by hand need no loaders

    profile = load(path, machine_code=False)
    if not profile.builds:
        remedy = "give what `nvcc -Xptxas -v` prints, or run `ncuinsight report` on a profile"
        raise InputError(path, "it holds no ptxas or nvlink output", remedy)
    builds = [b for b in profile.builds if not kernel or kernel.search(b.kernel) or kernel.search(b.mangled)]
    if not builds:
        names = list(dict.fromkeys(build.kernel for build in profile.builds))
        remedy = f"choose from {', '.join(names[:10])}{' and more' if len(names) > 10 else ''}"
        raise InputError(path, "no kernel matches --kernel", remedy)
    return builds, profile.warnings
