"""The code in the advice exists and compiles. `.ci/run` runs the programs for PyTorch, Numba and CuPy."""

import ast
import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from ncuinsight.analysis.kernel.opportunities import list_opportunities
from ncuinsight.explain.advice import advise_on_flaw
from ncuinsight.model.opportunities import Flaw
from ncuinsight.perf.run import Run
from tests.paths import ROOT
from tests.tensor.stored import profile_of, settings_of

SNIPPETS = Path(__file__).parent / "snippets"
ADVICE = ROOT / "ncuinsight" / "explain" / "advice"
CUDA = [*(ROOT / "ncuinsight" / "fixes").glob("*.py"), ADVICE / "cuda.py"]
PYTHON = [*ADVICE.glob("*.py"), ADVICE.parent / "application.py"]


def find_in_sentences(pattern, files):
    found = set()
    for file in files:
        nodes = list(ast.walk(ast.parse(file.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        found |= {name for text in texts if isinstance(text, str) and " " in text for name in re.findall(pattern, text)}
    return found


@pytest.mark.parametrize(
    ("program", "pattern", "files"),
    [
        ("advice.cu", r"\b(?:__\w+|\w+::\w+|cuda[A-Z]\w+|CUDA_\w+|atomic[A-Z]\w+|wgmma\.\w+)", CUDA),
        ("triton_advice.py", r"\btl\.\w+", PYTHON),
        ("torch_advice.py", r"\btorch(?:\.\w+)+|TORCH\w+", PYTHON),
        ("numba_advice.py", r"(?<![\w.])(?:numba|cuda)(?:\.\w+)+", PYTHON),
        ("cupy_advice.py", r"\bcupy(?:\.\w+)+", PYTHON),
    ],
)
def test_the_programs_use_every_name_that_the_advice_does(program, pattern, files):
    names = find_in_sentences(pattern, files)
    assert len(names) > 5
    assert {name for name in names if name not in (SNIPPETS / program).read_text()} == set()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_the_cuda_advice_compiles_with_the_flags_that_it_names(tmp_path):
    flags = ["--use_fast_math", "-lineinfo", "-Xptxas", "-v", "-Xptxas", "--warn-on-double-precision-use"]
    command = ["nvcc", "-cubin", "-arch=sm_90a", *flags, SNIPPETS / "advice.cu", "-o", tmp_path / "advice.cubin"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_each_register_cap_holds_in_a_kernel_that_had_launch_bounds(tmp_path):
    flaw = Flaw("register-cap", figures={"block_size": 256, "blocks_per_sm": 4, "max_registers": 64})
    advice = advise_on_flaw(flaw, profile_of("wgmma.t64").launches[0])
    present = "__launch_bounds__(256)"
    bounds, cap = (re.search(rf"{name}\([\d, ]+\)", advice)[0] for name in ("__launch_bounds__", "__maxnreg__"))
    flag, replacing = re.search(r"(-maxrregcount=\d+)( in place of)?", advice).groups()
    kept = "" if f"{cap} in place of" in advice else present
    body = "(volatile float* p) { float x[99]; for (auto& v : x) v = *p; for (auto v : x) *p = v; }"
    kernels = {"before": present, "bounded": bounds, "capped": f"{kept} {cap}", "flagged": "" if replacing else present}
    source = tmp_path / "caps.cu"
    source.write_text("\n".join(f'extern "C" __global__ void {how} {name}{body}' for name, how in kernels.items()))
    command = ["nvcc", "-cubin", "-arch=sm_90", flag, "-Xptxas", "-v", source, "-o", tmp_path / "caps.cubin"]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    used = re.findall(r"(?s)entry function '(\w+)'.*?Used (\d+) registers", log)
    assert {name: int(count) <= 64 for name, count in used} == {name: name != "before" for name in kernels}, log


def compile_triton(path, kernel, pointers, constants, architecture, **options):
    triton = pytest.importorskip("triton")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    names = getattr(module, kernel).arg_names
    signature = {name: "constexpr" if name in constants else pointers.get(name, "i32") for name in names}
    aligned = {(place,): [["tt.divisibility", 16]] for place, name in enumerate(names) if name not in constants}
    source = triton.compiler.ASTSource(getattr(module, kernel), signature, constants, aligned)
    return triton.compile(source, triton.backends.compiler.GPUTarget("cuda", architecture, 32), options)


@pytest.mark.slow
def test_the_triton_advice_compiles(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    pointers = {"A": "*fp32", "C": "*fp32"}
    built = compile_triton(SNIPPETS / "triton_advice.py", "persistent", pointers, {"BLOCK": 64}, 90, maxnreg=168)
    assert "wgmma" in built.asm["ptx"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fix", "version", "most_shared_bytes"),
    [
        ("tf32.0", "reuse", (9, 0), 232_448),
        ("tf32.0", "reuse", (8, 9), 101_376),
        ("up.2", "pipeline", (8, 9), 101_376),
    ],
)
def test_a_triton_setting_fits_the_gpu(name, fix, version, most_shared_bytes, monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    launch, built = profile_of(name).launches[0], settings_of(name)
    sizes = {"max_shared_per_sm_bytes": most_shared_bytes + 1024}
    launch = replace(launch, compute_capability=version, metrics=launch.metrics | sizes)
    flaw = next(one.flaw for one in list_opportunities(Run(launch)) if one.fix == fix)
    told = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", advise_on_flaw(flaw, launch))}
    tile = {f"B{side}": told.get(f"BLOCK_{side}", built[f"B{side}"]) for side in "MNK"}
    options = {"num_warps": told.get("num_warps", built["w"]), "num_stages": told["num_stages"]}
    pointers = dict.fromkeys(("A", "B", "C", "EXTRA"), "*fp32" if built["dtype"] == "float32" else "*bf16")
    constants = tile | {"BAND": 8, "SPLIT": 1, "KIND": built["KIND"], "PERSIST": 0}
    path = ROOT / "benchmarks" / "edits" / "matrix" / "kernels" / "tiles.py"
    compiled = compile_triton(path, "product", pointers, constants, 10 * version[0] + version[1], **options)
    assert built["BM"] * built["BK"] < compiled.metadata.shared <= most_shared_bytes
    assert "mma" in compiled.asm["ptx"]
