"""The command line: finds a command, runs it, and turns failures into exit statuses."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from enum import IntEnum
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ncuinsight.cli.output import discard_output, tell
from ncuinsight.errors import MORE_MEMORY, InputError, TrackerError

# Summarised here so that --help imports none of them. Each is cli/<name>.py and defines `command`.
COMMANDS = {
    "capture": "Profile a program with ncu, and say what would speed it up.",
    "report": "Say what limits each kernel, and what would speed it up.",
    "compare": "Explain the change in speed between two profiles.",
    "history": "Find the runs in which kernel time changed, and why.",
    "occupancy": "Work out theoretical occupancy, with no profile.",
    "ticket": "Answer a ticket from the profiles attached to it.",
    "rules": "Show what each rule means, needs and advises.",
}


class Status(IntEnum):
    GATE_FAILED = 1
    NOTHING_USABLE = 2
    TRACKER_FAILED = 3
    OWN_FAULT = 70
    INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *args: Any, **options: Any) -> Any:
        """Python and click exit with 1 for what they do not expect, which would read as a failed gate."""
        try:
            return super().main(*args, **options)
        except OSError as error:  # click could not print its own message
            discard_output()
            tell(f"Error: {error.strerror or error}.")
            sys.exit(Status.NOTHING_USABLE)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _as_exit_status(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        _unwind_on_termination(ctx)
        _discard_closed_streams(ctx)
        with _as_exit_status(ctx):
            return super().invoke(ctx)


@contextmanager
def _as_exit_status(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (InputError, TrackerError) as error:
        tell(f"Error: {error}")
        ctx.exit(Status.NOTHING_USABLE if isinstance(error, InputError) else Status.TRACKER_FAILED)
    except KeyboardInterrupt:
        ctx.exit(Status.INTERRUPTED)
    except BrokenPipeError:  # `--help | head` is no failure
        discard_output()
        ctx.exit()
    except MemoryError:
        tell(f"Error: there is not enough memory; {MORE_MEMORY}.")
        ctx.exit(Status.NOTHING_USABLE)
    except OSError as error:
        discard_output()
        tell(f"Error: the system refused: {error.strerror or error}.")
        ctx.exit(Status.NOTHING_USABLE)
    except Exception:
        import traceback

        for line in traceback.format_exc().splitlines():
            tell(line)
        tell("Error: this is a fault in ncuinsight or its installation; please report it with the lines above.")
        ctx.exit(Status.OWN_FAULT)


def _discard_closed_streams(ctx: click.Context) -> None:
    """A scheduler may start us with a stream closed, which Python shows as None."""
    if sys.stdout is None:
        ctx.with_resource(redirect_stdout(ctx.with_resource(Path(os.devnull).open("w"))))  # noqa: SIM115
    if sys.stderr is None:
        ctx.with_resource(redirect_stderr(ctx.with_resource(Path(os.devnull).open("w"))))  # noqa: SIM115


def _unwind_on_termination(ctx: click.Context) -> None:
    """Let a cancelled CI job or a closed terminal remove the temporary files, which the default handler would leave."""
    if threading.current_thread() is not threading.main_thread():
        return
    for name in ("SIGTERM", "SIGHUP"):  # Windows lacks the second, and nohup ignores it
        if (ending := getattr(signal, name, None)) and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _frame: sys.exit(128 + number))
            ctx.call_on_close(partial(signal.signal, ending, signal.SIG_DFL))


@click.group("ncuinsight", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ncuinsight", prog_name="ncuinsight", message="%(prog)s %(version)s")
def main() -> None:
    """Say what would make a CUDA kernel faster, and why a change did or did not, from Nsight Compute profiles."""


def run() -> None:
    """Run the program. It makes few reference cycles, and looking for them takes a tenth of a short run."""
    gc.set_threshold(100_000)
    try:
        main(prog_name="ncuinsight")
    finally:
        gc.freeze()
