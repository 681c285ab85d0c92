"""What a product's name and compute capability say about its chip."""

import re
from functools import lru_cache

from ncuinsight.model.profile import Launch

# Only names that mean one chip. Laptop parts ("GTX 860M") often mean two, and the word boundary leaves them out.
_PRODUCTS = {
    (1, 3): r"Tesla [CM]1060|GTX 2[6-9][05]",
    (2, 0): r"Tesla [CM]20[579][05]|GTX (4[78]0|5[789]0)",
    (2, 1): r"GTX (460|550 Ti)",
    (3, 0): r"Tesla K10|GTX (6[5-9]0|7[67]0)",
    (3, 5): r"Tesla K[24]0X?[cm]?|GTX 780|GTX TITAN(?! X)",
    (3, 7): r"K80",
    (5, 0): r"GTX 750(?! SE)",
    (5, 2): r"Tesla M[46]0?|GTX 9[5-8]0|GTX TITAN X(?! \(Pascal)",
    (6, 0): r"G?P100",
    (6, 1): r"Tesla P40?|GTX 10[5-8]0|TITAN Xp|TITAN X \(Pascal",
    (7, 0): r"G?V100S?|TITAN V",
    (7, 5): r"T4|GTX 16[356]0|RTX 20[678]0|TITAN RTX",
    (8, 0): r"A[18]00|A30",
    (8, 6): r"A10G?|A40|RTX 30[5-9]0|RTX A[2456]000",
    (8, 9): r"L4|L40S?|RTX 40[5-9]0",
    (9, 0): r"H[18]00|G?H200|H20",
    (10, 0): r"G?B200",
    (10, 3): r"G?B300",
    (12, 0): r"RTX 50[5-9]0|RTX PRO [4-6][05]00",
}
_FAST_FP64 = {(6, 0), (7, 0), (8, 0), (9, 0), (10, 0)}
# An SM's dense 16-bit operations in a cycle, on the chips whose TF32 has several times the FP32 rate.
_TENSOR_RATES = {(8, 0): 2048, (9, 0): 4096, (10, 0): 8192, (10, 3): 8192}
_GEFORCE_FULL_AT_HALF = {(7, 5), (8, 6), (8, 9)}  # an RTX 50's pipe counter allows for the half rate


@lru_cache(maxsize=64)
def compute_capability_of(product: str) -> tuple[int, int] | None:
    """None unless exactly one listed product is named."""
    found = [version for version, names in _PRODUCTS.items() if re.search(rf"\b({names})\b", product, re.IGNORECASE)]
    return found[0] if len(found) == 1 else None


def product_in(text: str) -> str | None:
    """The listed product that a sentence names, if it names just one."""
    found = {name[0].upper() for name in re.finditer(rf"\b({'|'.join(_PRODUCTS.values())})\b", text, re.IGNORECASE)}
    return found.pop() if len(found) == 1 else None


def version_of(launch: Launch) -> tuple[int, int] | None:
    return launch.compute_capability or compute_capability_of(launch.device or "")


def reads_tf32_only_along_k(launch: Launch) -> bool:
    """Hopper's wgmma can transpose only 16-bit tiles."""
    return version_of(launch) == (9, 0)


def has_fast_tf32(launch: Launch) -> bool:
    """On the large data-centre chips TF32 has several times the FP32 rate; on the others, at most twice."""
    return peak_tensor_rate(launch) is not None


def peak_tensor_rate(launch: Launch) -> int | None:
    """Give an SM's 16-bit operations in a cycle, on a large data-centre chip. An H20 has a fraction of its chip's."""
    return None if re.search(r"\bH20\b", launch.device or "") else _TENSOR_RATES.get(version_of(launch) or (0, 0))


def has_fp8(launch: Launch) -> bool:
    return (version_of(launch) or (0, 0)) >= (8, 9)


def has_slow_fp64(launch: Launch) -> bool:
    """All but the large data-centre chips run doubles on a small unit, at 1/32 or 1/64 of the FP32 rate."""
    version = version_of(launch)
    return version is not None and version not in _FAST_FP64


def has_half_rate_accumulation(launch: Launch) -> bool:
    """Is the tensor pipe full at 50%, as a GeForce's is when it accumulates in FP32? An unnamed GPU may be one."""
    if version_of(launch) not in _GEFORCE_FULL_AT_HALF:
        return False
    return launch.device is None or bool(re.search(r"GeForce|RTX [2-5]0[5-9]0", launch.device))
