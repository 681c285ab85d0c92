"""Whose kernel it is, and in which language."""

import tarfile
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.names.languages import language_of
from ncuinsight.model.names.libraries import library_of
from ncuinsight.model.names.short import function_name
from ncuinsight.model.names.spelling import kernel_name, name_key
from tests.paths import FIXTURES, SHARED, needs_shared

LIBRARY_WORDS = ["cublas", "cudnn", "fmha", "cutlass", "nccl", "flash", "cufft", "cusparse", "cub", "thrust", "native"]
LIBRARY_WORDS += ["nvjet", "xmma", "sgemm", "ampere", "winograd_nonfused", "nvshmem", "nhwcToNchwKernel", "flash_fwd"]


@cache
def launches(name):
    return ncuinsight.load(FIXTURES / name).launches


@pytest.mark.parametrize(
    "name",
    [
        "sgemm_vs_cublas(const float *, float *)",
        "my_fmha_v2",
        "solver::native::relax(float *)",
        "fmha_v2(float *)",
        "triton_poi_fused__scaled_dot_product_cudnn_attention_clone_3",
        "ampere_sgemm_mine(float *)",
        "ncclTest(int)",
        "void flash_fwd_kernel<64>(float *)",
        "void flash::my_attention<64>(float *)",
        "void my_cublas::gemm<8>(float *)",
        "nhwcToNchwKernel(const float *, float *)",
        "void ops::scale<float>(float *)",
        "void kernel<128>(float *, cutlass::half_t *)",
        "void regular_fft<256>(float2 *)",
        "native::step[abi:v1,cw51cXTLSUwv1sDU](Array<float, 1, C, mutable, aligned>)",
    ],
)
def test_a_name_that_resembles_a_librarys_is_its_users(name):
    assert library_of(name) is None


@pytest.mark.slow
@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*LIBRARY_WORDS, "my", "v2", "kernel", "128"]), min_size=1, max_size=3),
    st.sampled_from(["{}", "{}(float *)", "void {}<8>(float *)", "mine::{}(int)", "triton_poi_fused_{}_3"]),
)
def test_no_combination_of_library_words_makes_a_library_kernel(words, form):
    assert library_of(form.format("_".join(words))) is None


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("void ops::nhwcToNchwKernel<float, float, float, 1, 0, 0>(ops::nhwc2nchw_params_t<T3>, const T1 *)", "cuDNN"),
        ("void nchwToNhwcKernel<float, float, float, 0, 1, 2>(nchw2nhwc_params_t<T3>, const T1 *, T2 *)", "cuDNN"),
        ("volta_scudnn_128x64_relu_interior_nn_v1", "cuDNN"),
        ("volta_fp16_s884cudnn_fp16_256x128_ldg8_relu_f2f_exp_interior_nhwc2nchw_tn_v1", "cuDNN"),
        ("ampere_fp16_s16816gemm_fp16_128x128_ldg8_f2f_stages_32x5_tn", "cuBLAS"),
        ("nvjet_tst_128x64_64x8_1x2_h_bz_NTT", "cuBLAS"),
        ("void gemv2T_kernel_val<int, float, 128, cublasGemvParams<float>>(T4)", "cuBLAS"),
        ("void Kernel2<cutlass_80_wmma_tensorop_bf16_s161616gemm_bf16_32x32_128x2_tn_align8>(Params)", "CUTLASS"),
        ("fmha_cutlassF_f16_aligned_64x64_rf_sm80(Params)", "FlashAttention"),
        ("fmha_v2_flash_attention_fp16_64_32_S_qkv_128_causal_sm86_kernel_nl", "FlashAttention"),
        ("void flash_fwd_kernel<Flash_fwd_kernel_traits<64, 128, 128, 4>, 0>(Flash_fwd_params)", "FlashAttention"),
        ("ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096>)", "NCCL"),
        ("void regular_fft_factor<256, EPT<8>, 32, 8, 1, 0>(kernel_arguments_t<T9>)", "cuFFT"),
        ("void CUB_200700_900_NS::DeviceReduceKernel<int>(T1)", "CUB"),
    ],
)
def test_libraries_are_known_by_their_own_schemes(name, library):
    assert library_of(name) == library


@pytest.mark.slow
@pytest.mark.parametrize("capture", ["workloads/resnet.csv.xz", "transformer.basic.csv.xz"])
def test_eager_pytorch_runs_only_library_kernels(capture):
    assert {language_of(launch) for launch in launches(capture)} == {"library"}


def test_a_library_word_in_the_name_changes_no_result(tmp_path):
    original = FIXTURES / "copy_scalar_w8.raw.csv"
    renamed = tmp_path / original.name
    renamed.write_text(original.read_text().replace("copy_scalar(", "sgemm_vs_cublas("))
    before, after = (ncuinsight.analyze(path).results.kernels[0] for path in (original, renamed))
    assert after.short_name == "sgemm_vs_cublas"
    assert (after.forecast, after.saving_ns) == (before.forecast, before.saving_ns)
    assert after.saving_ns > 0


@pytest.mark.parametrize(
    ("capture", "languages"),
    [
        ("workloads/triton_configs.raw.csv.xz", {"triton"}),
        ("workloads/numba_cupy.raw.csv.xz", {"numba", "cupy"}),
        ("workloads/inductor_before.csv.xz", {"inductor", "library"}),
        ("workloads/nsight_python.raw.csv.xz", {"triton", "library"}),
        ("workloads/graph_nodes.raw.csv.xz", {"cuda"}),
        ("triad_w32.ncu-repz", {"cuda"}),
    ],
)
def test_the_language_of_real_programs(capture, languages):
    assert {language_of(launch) for launch in launches(capture)} == languages


def test_tritons_launch_signature_alone_is_not_enough():
    triton = launches("workloads/triton_configs.raw.csv.xz")[0]
    from_cpp = replace(triton, capture=replace(triton.capture, python=False))
    assert language_of(from_cpp) == "cuda"
    assert language_of(replace(from_cpp, source_suffixes=(".py",))) == "triton"
    assert language_of(replace(triton, source_suffixes=(".cu",))) == "cuda"
    assert language_of(replace(triton, block=(16, 16, 1))) == "cuda"


@pytest.mark.slow
@needs_shared
def test_a_report_names_the_source_files_of_a_triton_kernel(tmp_path):
    with tarfile.open(SHARED / "lab/data/workloads.tar.xz") as archive:
        member = next(member for member in archive if member.name.endswith("triton_configs.ncu-rep"))
        (tmp_path / "a.ncu-rep").write_bytes(archive.extractfile(member).read())
    assert {launch.source_suffixes for launch in ncuinsight.load(tmp_path / "a.ncu-rep").launches} == {(".py",)}


def test_numbas_tag_is_no_part_of_a_name():
    push = launches("workloads/numba_cupy.raw.csv.xz")[0].kernel
    demangled = kernel_name("_ZN8__main__4pushB2v7B4cw51E5ArrayIfLi2E1C7mutable7alignedE")
    assert function_name(push) == function_name(demangled) == "push"
    assert name_key(push) == name_key(demangled)
