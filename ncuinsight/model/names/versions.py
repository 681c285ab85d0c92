"""What the names of kernels, or of their files, say about being versions of one kernel."""

import re

from ncuinsight.model.run_labels import without_run_words

# How a job is done, as opposed to which job it is.
_METHOD = re.compile(
    r"\b(?:til(?:ed?|ing)|shared|sh?mem|mem(?:ory)?|global|const(?:ant)?|(?:un)?coalesc(?:ed?|ing)|vec(?:tori[sz]ed)?"
    r"|scalar|unroll(?:ed)?|pad(?:ded)?|swizzled?|pipelined|prefetch|async|shuffle|shfl|w?mma|coarsened|privati[sz]ed"
    r"|ilp|(?:fast|slow)(?:er)?|simple|basic)\b(?: \d+)?"
)
_NUMBERED_TRY = re.compile(r"(?i)(?:variant|impl|attempt|(?<![a-z])(?:try|opt))[ _-]?(?=\d)")
_STAGE = re.compile(r"\b(?:step|stage|pass|phase|part|level|layer|round|sweep|iter|dim|axis|rk|k)s? \d+$")


def normalise_version(name: str) -> str:
    """Spell conv_variant2 as conv_v2, which `order_runs` can place."""
    return _NUMBERED_TRY.sub("_v", name)


def job_named_by(name: str) -> str:
    """Take the version and the method out of a name: gemm_naive, gemm_v2 and gemmTiled32 all name gemm."""
    return " ".join(_METHOD.sub("", without_run_words(normalise_version(name))).split())


def strip_bare_number(job: str) -> str | None:
    """Take the number off a job such as "reduce 3". None if it has none, or numbers a program's stages."""
    stem, _, last = job.rpartition(" ")
    return stem if last.isdigit() and not _STAGE.search(job) else None
