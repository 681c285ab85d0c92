"""The ways in which a run fails, and the remedies that several refusals share."""

EXPORT_AGAIN = "export it with `ncu --import REPORT --csv --page raw`, or attach the .ncu-rep itself"
COPY_AGAIN = "copy or download it again, in binary mode"
MORE_MEMORY = "raise the memory limit (`ulimit -v`, or that of the job), or profile fewer launches"
NSYS_SUMMARY = "export that with `nsys stats --report cuda_gpu_kern_sum --format csv REPORT`"
CAPTURE = "capture a profile with `ncu --set full -o profile ./app`"


class InputError(Exception):
    """Nothing usable in an input. The message names the file, the cause and the remedy."""

    def __init__(self, source: str, cause: str, remedy: str) -> None:
        super().__init__(source, cause, remedy)
        self.source = source
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}; {self.remedy}."


class UnrelatedInput(InputError):
    """A file that is simply something else: a screenshot, source code, prose."""


class OwnOutput(UnrelatedInput):
    """One of our own reports, whose tables would pass for typed ones."""


class MachineFault(InputError):
    """This machine lacks the memory, the disk space or the library to read a file that may well be sound."""


class TrackerError(Exception):
    """The issue tracker refused a request or did not answer. The message never holds the token."""
