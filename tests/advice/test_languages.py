"""The advice is in the terms of the kernel's language, and has the launch's own numbers."""

import re
from typing import get_args

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.explain.advice import Bound, Flaw, advise_on_bound, advise_on_flaw, is_editable
from ncuinsight.explain.opportunities import advice_text
from ncuinsight.fixes import FIXES, FIXES_BY_ID, more_blocks
from ncuinsight.model.names.languages import language_of
from ncuinsight.perf.run import Run
from tests.fixes.runs import altered, run_of
from tests.paths import FIXTURES

FIX_IDS = [fix.id for fix in FIXES]
OF_CUDA_ALONE = re.compile(r"__\w+|-Xptxas|nvcc|atomicAdd|maxrregcount")


def named(nvtx):
    return lambda launch: launch.nvtx == (nvtx,)


def called(name):
    return lambda launch: name in launch.kernel


@pytest.mark.parametrize("config", ["softmax w4", "softmax w8 maxnreg128"])
def test_a_triton_softmax_that_spills_is_sent_to_a_num_warps_that_measured_faster(workload, config):
    kernel = workload("triton_configs", named(config))
    (warps,) = re.findall(r"num_warps=(\d+)", kernel.answer.next_step)
    advised = workload("triton_configs", named(f"softmax w{warps}"))
    assert kernel.launch["duration_ns"] > 1.1 * advised.launch["duration_ns"]


@pytest.mark.parametrize(
    ("config", "setting"),
    [
        ("mm 32x32x32 w4 s2", "Double the output tile"),
        ("mm 128x128x32 w4 s1", "num_stages=3"),
        ("mm 128x256x64 w4 s3", "num_warps=8"),
    ],
)
def test_a_slow_triton_matmul_gets_the_setting_of_a_fast_one(workload, config, setting):
    step = workload("triton_configs", named(config)).answer.next_step
    assert setting in step
    assert not OF_CUDA_ALONE.search(step)


def test_a_triton_matmul_that_spills_is_not_low_on_purpose(workload):
    kernel = workload("triton_configs", named("mm 128x256x64 w4 s3"))
    assert kernel.forecast.verdict != "low-by-design"
    assert kernel.answer.fix == "local-memory"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("push", "numba.float32("),
        ("deposit", "cuda.shared.array"),
        ("smooth", "cuda.grid(2)"),
        ("cupy_sum", "last axis"),
    ],
)
def test_numba_and_cupy_get_their_own_calls(workload, name, code):
    assert code in workload("numba_cupy", called(name)).answer.next_step


@pytest.mark.parametrize(("config", "capped"), [("softmax w4", False), ("softmax w8 maxnreg128", True)])
def test_more_warps_for_a_capped_triton_kernel_come_without_the_cap(workload, config, capped):
    launch = workload("triton_configs", named(config)).launch
    assert ("maxnreg" in advise_on_flaw(Flaw("block-size", form="", figures={"block_size": 1024}), launch)) == capped


@pytest.mark.parametrize(("registers", "first_tile"), [(32, True), (128, False)])
def test_a_first_tile_of_outputs_is_advised_only_where_the_registers_hold_none(registers, first_tile):
    launch = altered(run_of("tiled_product.none"), registers_per_thread=registers).launch
    assert ("4x4" in advise_on_flaw(Flaw("reuse", form="shared", figures={}), launch)) == first_tile


def test_a_register_cap_has_its_numbers():
    (launch,) = ncuinsight.load(FIXTURES / "spill_bounds2.raw.csv").launches
    advice = advise_on_flaw(
        Flaw(
            "register-cap",
            form="",
            figures={"block_size": launch["block_size"], "blocks_per_sm": 4, "max_registers": 64},
        ),
        launch,
    )
    assert f"__launch_bounds__({launch['block_size']:.0f}, 4)" in advice
    assert "__maxnreg__(64)" in advice


@pytest.mark.slow
@pytest.mark.parametrize("fix", FIX_IDS)
def test_every_fix_has_words_and_advice_for_whoever_wrote_the_kernel(workload, fix):
    figures = dict.fromkeys(("block_size", "present_block_size", "warps_per_sm", "max_registers", "shared_bytes"), 64)
    assert all(FIXES_BY_ID[fix].describe(Flaw(fix, form=form, figures=figures)) for form in FIXES_BY_ID[fix].forms)
    triton, numba = (
        workload("triton_configs", named("softmax w16")).launch,
        workload("numba_cupy", called("push")).launch,
    )
    cuda = replace(numba, kernel="push(float *)", mangled=None, source_suffixes=())
    assert [language_of(launch) for launch in (cuda, triton, numba)] == ["cuda", "triton", "numba"]
    assert advise_on_flaw(Flaw(fix, form="", figures={}), cuda)
    for launch in (triton, numba):
        assert not OF_CUDA_ALONE.search(advise_on_flaw(Flaw(fix, form="", figures={}), launch))


def test_a_triton_kernel_with_a_small_grid_is_advised_in_tritons_terms(workload):
    launch = workload("triton_configs", named("softmax w16")).launch
    flaw = more_blocks.find(altered(Run(launch), grid_size=16, waves_per_sm=0.03))
    assert "tl.atomic_add" in advise_on_flaw(flaw, launch)


@pytest.fixture
def by_language(workload):
    numba = workload("numba_cupy", called("push")).launch
    return {
        "triton": workload("triton_configs", named("softmax w16")).launch,
        "numba": numba,
        "cupy": workload("numba_cupy", called("cupy_sum")).launch,
        "fortran": replace(numba, kernel="push(float *)", mangled=None, source_suffixes=(".cuf",), block=(16, 16, 1)),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fix", "form", "languages"),
    [
        ("atomics", "per-block", "triton numba fortran"),
        ("fast-math", "doubles", "triton numba fortran cupy"),
        ("fast-math", "integer-division", "triton numba fortran"),
        ("wider-loads", "ahead", "numba fortran"),
    ],
)
def test_a_form_that_the_usual_edit_cannot_cure_gets_another(by_language, fix, form, languages):
    for launch in map(by_language.get, languages.split()):
        assert advise_on_flaw(Flaw(fix, form=form), launch) != advise_on_flaw(Flaw(fix, form=""), launch)


@pytest.mark.slow
def test_no_form_is_worded_in_c_for_another_language(by_language):
    for flaw in (Flaw(fix.id, form=form) for fix in FIXES for form in fix.forms):
        for language, launch in by_language.items():
            advice = advise_on_flaw(flaw, launch) or ""
            assert not OF_CUDA_ALONE.search(advice), (language, advice)
            assert not re.search(r"(?<!cuda\.)(threadIdx|blockDim)", advice), (language, advice)


@pytest.mark.slow
def test_a_librarys_caller_is_never_told_to_edit_its_kernel():
    kernels = ncuinsight.analyze(FIXTURES / "transformer.raw.csv.xz").results.kernels
    assert any(not entry.actionable and entry.pays for kernel in kernels for entry in kernel.opportunities)
    for kernel in kernels:
        assert not is_editable(kernel.launch)
        assert not OF_CUDA_ALONE.search(kernel.answer.next_step)
        assert kernel.answer.fix in [None, *(entry.fix for entry in kernel.opportunities if entry.actionable)]
        assert all(advise_on_bound(bound, kernel.launch) for bound in get_args(Bound))


@pytest.mark.parametrize(("width", "factor"), [(2, 8), (4, 4), (16, 2)])
def test_a_triton_block_grows_until_each_thread_loads_16_bytes(workload, width, factor):
    launch = workload("triton_configs", named("softmax w32")).launch
    assert f"BLOCK_SIZE {factor} " in advise_on_flaw(
        Flaw("wider-loads", form="", figures={"bytes_per_load": width}), launch
    )


def test_a_tf32_product_that_transposes_its_tiles_is_told_the_layout_first_and_only_on_hopper(judged):
    kernel = judged("triton_linear.tensor-cores+less-shared-memory")
    layout = next(advice_text(one, kernel.launch) for one in kernel.opportunities if one.fix == "bank-conflicts")
    assert kernel.answer.how.startswith(layout)
    on_ampere = replace(kernel.launch, compute_capability=(8, 0))
    for fix in ("bank-conflicts", "reuse", "tensor-cores"):
        assert layout in advise_on_flaw(Flaw(fix, form="", figures={}), kernel.launch)
        assert layout not in advise_on_flaw(Flaw(fix, form="", figures={}), on_ampere)
