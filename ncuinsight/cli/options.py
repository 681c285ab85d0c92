"""The options that `report`, `compare` and `history` share."""

import math
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from ncuinsight import defaults

FORMATS = ("text", "html", "markdown", "json")


def _checked_pattern(_context: click.Context, _option: click.Parameter, pattern: str | None) -> str | None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise click.BadParameter(f"not a regular expression ({error}); put a backslash before ( [ * or +") from error
    return pattern


def _amount(unit: str, noun: str) -> Callable[[click.Context, click.Parameter, str | None], float | None]:
    """Make the check of an option that takes a number of 0 or more, with or without its unit."""

    def check(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
        if text is None:
            return None
        try:
            value = float(text.removesuffix(unit))
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:  # NaN would pass every gate
            raise click.BadParameter(f"{text!r} is not {noun} of 0 or more, such as 5")
        return value

    return check


check_percentage = _amount("%", "a percentage")
check_milliseconds = _amount("ms", "a number of milliseconds")

ignore_option = click.option(
    "--ignore-under",
    "ignore_under_us",
    metavar="US",
    default="0",
    callback=_amount("us", "a number of microseconds"),
    help="Count a change of under US microseconds, over all of a kernel's launches, as none.",
)


_OUTPUT_OPTIONS = (
    click.option(
        "-o",
        "--output",
        "files",
        metavar="FILE",
        multiple=True,
        help="Write to FILE, in the format of its extension: .html, .md, .json or .txt. Repeatable.",
    ),
    click.option(
        "--format",
        "form",
        type=click.Choice(FORMATS),
        help="The format for standard output (default: text), and for a FILE with another extension.",
    ),
    click.option("--kernel", metavar="REGEX", callback=_checked_pattern, help="Keep only kernels whose name matches."),
)
_DETAIL_OPTIONS = (
    click.option(
        "--top",
        metavar="N",
        type=click.IntRange(min=0),
        default=defaults.TOP,
        help=f"Show the N largest kernels in detail (default: {defaults.TOP}).",
    ),
    click.option("--include-private", "private", is_flag=True, help="Include host names and command lines."),
    click.option(
        "--no-source", is_flag=True, help="Leave source text and instructions out of the page and the terminal."
    ),
)


def report_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return _add_options(command, *_OUTPUT_OPTIONS, *_DETAIL_OPTIONS)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return _add_options(command, *_OUTPUT_OPTIONS)


def _add_options(command: Callable[..., Any], *options: Callable[..., Any]) -> Callable[..., Any]:
    return reduce(lambda decorated, option: option(decorated), reversed(options), command)
