"""What a kernel was written in, so that advice can use its author's terms."""

import re
from functools import lru_cache
from typing import Literal

from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.spelling import has_numba_tag
from ncuinsight.model.profile import Launch

Language = Literal["cuda", "triton", "inductor", "numba", "cupy", "library"]

# The kind of loop, then the fused operations and a serial number. Without descriptive names only `triton_` is left.
_INDUCTOR = re.compile(r"triton_((?P<kind>poi|red|per|tem|for|spl|mix|unk)_(fused\w*|\d+)|_?(\d+[a-z]*)*)")
_OLD_NUMBA = re.compile(r"(void )?cudapy::")
_CUPY = re.compile(r"cupyx?_\w+|\w+__((bool|u?int|float|complex)\d*_?){2,}")  # its own, or an ElementwiseKernel
_TRITON_BLOCKS = frozenset((32 * warps, 1, 1) for warps in (1, 2, 4, 8, 16, 32))


def language_of(launch: Launch) -> Language:
    """The language that the name, the source files or the launch give away; "cuda" where nothing does."""
    if language := _language_by_name(launch.kernel):
        return language
    if _is_triton(launch):
        return "triton"
    return "cuda"


def may_be_triton(launch: Launch) -> bool:
    """Whether only the kernel's source files can tell if it is Triton's."""
    return _has_triton_signature(launch) and _language_by_name(launch.kernel) is None


@lru_cache(maxsize=1024)
def _language_by_name(name: str) -> Language | None:
    if library_of(name):
        return "library"
    if has_numba_tag(name) or _OLD_NUMBA.match(name):
        return "numba"
    if _INDUCTOR.fullmatch(name):
        return "inductor"
    if _CUPY.fullmatch(name):
        return "cupy"
    return None


def inductor_kind(kernel: str) -> str | None:
    """The kind of loop that Inductor generated: "poi" is pointwise, "red" and "per" reduce, "tem" is a template."""
    found = _INDUCTOR.fullmatch(kernel)
    return found["kind"] if found else None


def _is_triton(launch: Launch) -> bool:
    """Triton names a kernel as its author did, so the launch must fit, and something must point to Python.

    A CUDA kernel that is `extern "C"`, or printed without its parameters, can have the same launch.
    """
    if not _has_triton_signature(launch):
        return False
    if launch.source_suffixes:
        return ".py" in launch.source_suffixes
    return launch.capture.python and bool(launch.get("dynamic_shared_bytes"))


def _has_triton_signature(launch: Launch) -> bool:
    """An unmangled name, a one-dimensional block of `num_warps` warps, and no static shared memory."""
    if launch.kind != "kernel" or not launch.kernel.isidentifier() or launch.mangled not in (None, launch.kernel):
        return False
    if launch.kernel.startswith("kernel_cutlass_"):
        return False  # CuTe DSL is Python too, but has neither `num_warps` nor `num_stages`
    return launch.block in _TRITON_BLOCKS and not launch.get("static_shared_bytes")


def marks_failed_annotation(kernel: str) -> bool:
    """nsight-python launches a kernel of this name in place of an annotation that raised an exception."""
    return kernel.partition("(")[0] == "dummy_kernel_failure"


def is_python(command: str) -> bool:
    """Does this process name, or this command line, run a Python interpreter?"""
    return re.search(r"(^|[\s/\\\"])(i?python[\d.]*w?(\.exe)?|torchrun|pt_main_thread)($|[\s\"])", command) is not None
