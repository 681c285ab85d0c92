"""`ncuinsight capture`."""

import os
import shutil
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import click

from ncuinsight.cli import Status, output
from ncuinsight.cli.delivery import Delivery
from ncuinsight.errors import InputError

_TOP = 5
_BUDGET_S = 300


@click.command("capture", context_settings={"allow_interspersed_args": False})
@click.argument("program", metavar="-- PROGRAM [ARGS]...", nargs=-1, required=True)
@click.option("-o", "--output", "file", metavar="FILE", help="Write this zip archive (default: capture.zip).")
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(min=0),
    default=_TOP,
    help=f"Capture the N kernels that matter most in full (default: {_TOP}).",
)
@click.option(
    "--budget",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True),
    default=_BUDGET_S,
    help=f"Stop profiling after this long, the program's own time included (default: {_BUDGET_S}).",
)
@click.option("--nvtx", metavar="RANGE", help="Look only at the launches in this NVTX range.")
@click.option("--skip", metavar="N", type=click.IntRange(min=0), default=0, help="Leave out the first N launches.")
@click.option("--whole", is_flag=True, help="Look at the whole program, and save the run that looks for marks.")
@click.option("--no-source", is_flag=True, help="Leave the kernels' source text out of the file.")
@click.option("--dry-run", is_flag=True, help="Print the ncu commands, and run nothing.")
def command(
    program: tuple[str, ...],
    file: str | None,
    top: int,
    budget: float,
    nvtx: str | None,
    skip: int,
    whole: bool,
    no_source: bool,
    dry_run: bool,
) -> None:
    """Profile PROGRAM with your ncu, write one file for a ticket, and say what would speed it up.

    PROGRAM runs up to three times, and is stopped once ncu has what it needs. Where it calls cudaProfilerStart, or
    has `with ncuinsight.step():`, only that part is looked at.
    """
    from ncuinsight.api import analyze
    from ncuinsight.capture.commands import Scope, describe_calls, find_ncu
    from ncuinsight.capture.session import Session

    deadline = time.monotonic() + budget
    scope = Scope(not (whole or nvtx or skip), nvtx, skip)
    if dry_run:
        output.print_result(describe_calls(program, scope, source=not no_source))
        return
    target = _new_file(file)
    ncu = find_ncu()
    if not shutil.which(program[0]):
        raise InputError(program[0], "there is no such program, or it is not executable", "give its path, as in ./app")
    output.tell("This runs the program more than once, and may stop it early. Ctrl-C keeps what has been captured.")
    with tempfile.TemporaryDirectory(prefix="ncuinsight-") as folder:
        session = Session(ncu, program, scope, not no_source, deadline, Path(folder), _say, _show)
        session.capture(top)
        if target.exists():  # another capture has finished meanwhile
            target = _free_name(target)
        with target.open("xb") as archive:
            holds = session.write(archive)
    _say(f"Wrote {target}, a zip archive with {holds}.")
    Delivery([str(target)], [], None).send(analyze(target))
    if session.interrupted:
        sys.exit(Status.INTERRUPTED)


def _new_file(file: str | None) -> Path:
    """Check before the work that its result can be kept."""
    target = _free_name(Path("capture.zip")) if file is None else Path(file)
    output.check_destination(target, ())
    if target.suffix in (".html", ".md", ".json", ".txt"):
        raise InputError(
            str(target), "a capture is a zip archive", f"run `ncuinsight report` on that with -o {target.name}"
        )
    if os.path.lexists(target):
        raise InputError(str(target), "the file exists, and a capture overwrites nothing", "choose another name")
    if not os.access(target.parent, os.W_OK):
        raise InputError(str(target), "its folder cannot be written", "choose another place with -o")
    return target


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _say(message: str) -> None:
    _show("")
    output.tell(message)


def _show(progress: str) -> None:
    """Rewrite the terminal's last line."""
    if sys.stderr.isatty():
        click.echo(f"\r{progress:<40}\r", nl=False, err=True)
