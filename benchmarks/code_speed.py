"""Times the analysis and the page of small and large kernels of several shapes, in CPU seconds. Needs no GPU.

Usage: python -m benchmarks.code_speed

The instructions come from source pages, so the time of NVIDIA's disassembler is not included.
"""

import gc
import time

from msgspec.structs import replace

import ncuinsight
from benchmarks.fixes.launches import SETS, load_launch
from ncuinsight.code import read_code
from ncuinsight.model.instructions import InstructionTable

# Many small loops; nested loops with branches; arithmetic; and local memory.
SHAPES = ("move_to_front.none", "nearest_neighbours.none", "register_gemm.none", "kalman_predict.none")
SIZES = (1_500, 15_000, 60_000)


def lengthen(launch, size):
    """Repeat the kernel's code, each copy running on into the next."""
    rows = launch.table.instructions
    span, copies = rows[-1].offset + 16, []
    for start in range(0, span * max(1, size // sum(bool(row.executed) for row in rows)), span):
        for row in rows:
            text, _, target = row.sass.rpartition(" ")
            sass = f"{text} {int(target, 16) + start:#x}" if "BRA" in text else row.sass
            copies.append(replace(row, offset=row.offset + start, sass=sass.replace("EXIT", f"BRA {start + span:#x}")))
    return replace(launch, table=InstructionTable(tuple(copies)))


def main():
    gc.set_threshold(100_000)  # as the command does
    ncuinsight.analyze(ncuinsight.Profile((load_launch(SETS["tuning"], SHAPES[0], "code"),))).to_html()  # imports
    for name in SHAPES:
        cells = []
        for size in SIZES:
            launch, start = lengthen(load_launch(SETS["tuning"], name, "code"), size), time.process_time()
            ncuinsight.analyze(ncuinsight.Profile((launch,))).to_html()
            code = read_code(launch)
            cells.append(f"{len(code.executed):,} in {time.process_time() - start:.2f} s")
        print(f"{name:26}", "   ".join(cells))


if __name__ == "__main__":
    main()
