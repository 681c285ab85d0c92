"""Totals by kernel and by family, the advice that only a whole application shows, and the names in them."""

import re
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate
from msgspec.structs import replace

import ncuinsight
from ncuinsight.analysis.assemble import Side
from ncuinsight.analysis.selection import select
from ncuinsight.analysis.triage import triage
from ncuinsight.model.names.families import family_of
from ncuinsight.model.names.short import short_names
from ncuinsight.model.profile import Profile
from tests.paths import FIXTURES


@cache
def launches(name):
    return ncuinsight.load(FIXTURES / name).launches


@cache
def report(name):
    return ncuinsight.analyze(FIXTURES / f"workloads/{name}.csv.xz")


def judged(sequence):
    """The results for launches that ran in this order."""
    ordered = tuple(replace(launch, source="run", index=index) for index, launch in enumerate(sequence))
    return triage(Side(select(Profile(ordered, sources=("run",)), None)), 2)


def remedies(results):
    return [advice.pattern.remedy for advice in results.triage.advice]


@pytest.mark.slow
def test_resnet_is_batch_norm_and_layout_conversions():
    data = report("resnet").to_dict()
    validate(data, ncuinsight.schema())
    families = {family["name"]: family for family in data["families"]}
    assert data["families"][0]["name"] == "normalisation"
    assert round(families["normalisation"]["share_pct"]) == 52
    assert round(families["layout conversion"]["share_pct"]) == 15
    assert sum(len(kernel["shapes"]) for kernel in families["layout conversion"]["kernels"]) == 27
    shapes = [shape for family in data["families"] for kernel in family["kernels"] for shape in kernel["shapes"]]
    assert sorted(shapes) == list(range(len(data["kernels"])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("resnet", ["channels-last", "fuse"]),
        ("chain", ["fuse"]),
        ("tiny", ["cuda-graph"]),
        ("channels_last", ["fuse"]),
        ("inductor_before", []),
        ("graph_nodes.raw", []),
        ("numba_cupy.raw", []),
    ],
)
def test_each_program_gets_its_own_advice_and_no_other(name, advice):
    results = report(name).results
    assert remedies(results) == advice
    for entry in results.triage.advice[:1]:
        assert (results.answer.fix, results.answer.estimate) == (entry.pattern.remedy, entry.pattern.estimate)


def test_a_chain_is_its_launches_in_order():
    (advice,) = report("chain").results.triage.advice
    chain = launches("workloads/chain.csv.xz")[:6]
    assert [entry.launch.kernel for entry in advice.pattern.kernels] == [launch.kernel for launch in chain]
    assert advice.pattern.total_ns == sum(launch["duration_ns"] for launch in chain)


def test_kernels_with_a_gemm_between_them_are_no_chain():
    *chain, gemm, _ = launches("workloads/chain.csv.xz")
    assert remedies(judged([launch for link in chain for launch in (link, gemm)])) == []


@pytest.mark.parametrize(("second", "advice"), [("clamp(float *)", ["fuse"]), ("update_v2(float *)", [])])
def test_two_versions_of_a_users_kernel_are_no_chain(second, advice):
    stream = launches("triad_w64.raw.csv")[0]
    assert remedies(judged([replace(stream, kernel=name) for name in ("update(float *)", second)])) == advice


def test_the_kernel_with_most_to_save_leads_although_another_is_larger():
    slow, large = launches("copy_scalar_w8.raw.csv")[0], launches("workloads/chain.csv.xz")[6]
    large = replace(large, kernel="nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT")  # a tuned call saves nothing
    results = judged([slow, *[large] * 10])
    assert results.triage.kernels[0].shapes[0].launch.kernel == large.kernel
    assert results.triage.first is results.triage.savers[0]
    assert results.triage.first.most_promising.launch.kernel == slow.kernel


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 281), min_size=2, max_size=25))
@pytest.mark.slow
def test_families_and_kernels_add_up_for_any_launches(places):
    chosen = [launches("workloads/resnet.csv.xz")[place] for place in places]
    times = Counter()
    for launch in chosen:
        times[launch.kernel] += launch["duration_ns"]
    totals = judged(chosen).triage
    found = [(kernel.shapes[0].launch.kernel, kernel.total_ns) for f in totals.families for kernel in f.kernels]
    assert sorted(found) == sorted(times.items())
    assert [kernel.total_ns for kernel in totals.kernels] == sorted(times.values(), reverse=True)
    assert sum(family.share_pct for family in totals.families) == pytest.approx(100)
    assert sum(family.launches for family in totals.families) == len(chosen)


def test_the_answer_is_no_surer_than_the_fix_that_it_starts_with():
    results = ncuinsight.analyze(FIXTURES / "workloads/graph_nodes.raw.csv.xz", kernel="jacobi|flux", top=0).results
    first = results.triage.first.most_promising
    (fix,) = [found for found in first.opportunities if found.fix == first.answer.fix]
    assert results.answer.confidence == fix.confidence != "confirmed"


def test_a_kernel_whose_shapes_need_different_fixes_gets_each():
    report = ncuinsight.analyze(FIXTURES / "workloads/numba_cupy.raw.csv.xz", top=0)
    (add,) = [kernel for kernel in report.results.triage.savers if kernel.short_name.startswith("cupy_add")]
    assert "coalesce" in {shape.answer.fix for shape in add.best_shape_by_fix}
    text = " ".join(report.to_text().split())
    assert all(shape.answer.gain in text for shape in add.best_shape_by_fix)


def test_chosen_kernels_keep_their_shares_of_the_whole_input():
    paths = [FIXTURES / "copy_scalar_w8.raw.csv", FIXTURES / "workloads/numba_cupy.raw.csv.xz"]
    whole, chosen = (ncuinsight.analyze(paths, kernel=pattern).results for pattern in (None, "cupy_add|copy_scalar"))
    shares = {kernel.short_name: kernel.share_pct for kernel in whole.triage.kernels}
    assert all(kernel.share_pct == shares[kernel.short_name] for kernel in chosen.triage.kernels)
    saving_ns = sum(kernel.saving_ns for kernel in chosen.kernels)
    assert chosen.answer.proof[-1].value == pytest.approx(100 * saving_ns / whole.answer.proof[0].value)


def test_without_times_the_totals_are_missing():
    untimed = [
        replace(launch, metrics={key: value for key, value in launch.metrics.items() if key != "duration_ns"})
        for launch in launches("workloads/chain.csv.xz")
    ]
    results = judged(untimed)
    assert {(family.total_ns, family.share_pct) for family in results.triage.families} == {(None, None)}
    assert results.answer.asks_for_capture


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("sm80_xmma_fprop_implicit_gemm_tf32f32_tf32f32_f32_nhwckrsc_nchw_tilesize128x64x32_cudnn", "convolution"),
        ("volta_fp16_s884cudnn_fp16_256x128_ldg8_relu_f2f_exp_interior_nhwc2nchw_tn_v1", "convolution"),
        ("void splitKreduce_kernel<32, 16>(cublasSplitKParams<T6>)", "GEMM"),
        ("void RMSNormKernel<8>(half *)", "normalisation"),
        ("triton_poi_fused_native_layer_norm_3", "elementwise"),
        ("triton_tem_fused_mm_4", "GEMM"),
        ("ncclDevKernel_AllReduce_Sum_f32_RING_LL(int)", "communication"),
        ("MatMulKernel(float *)", "GEMM"),
        ("conv_transpose2d(float *)", "convolution"),
        ("transposeCoalesced(float *)", "layout conversion"),
        ("rotary_embedding_kernel(half *)", "elementwise"),
        ("reduce_scatter_kernel(half *)", "communication"),
        ("convert_units(float *)", "other"),
        ("summary(float *)", "other"),
    ],
)
def test_a_family_is_told_by_whole_words(name, family):
    assert family_of(name) == family


def test_inductors_names_keep_their_serial_numbers():
    short = short_names(launch.kernel for launch in launches("workloads/inductor_before.csv.xz"))
    generated = {name: text for name, text in short.items() if name.startswith("triton_")}
    assert any(name != text for name, text in generated.items())
    for name, text in generated.items():
        assert text.endswith(re.search(r"_\d+$", name)[0])
        assert len(text) <= 60


@pytest.mark.slow
@pytest.mark.parametrize("capture", ["workloads/resnet.csv.xz", "transformer.basic.csv.xz"])
def test_library_kernels_are_told_apart_without_numbering_them(capture):
    assert not any("#" in text for text in short_names(launch.kernel for launch in launches(capture)).values())


def test_nvtx_ranges_name_the_points_of_a_sweep():
    sweeps = report("triton_configs.raw").results.sweeps
    assert [len(sweep.points) for sweep in sweeps] == [6, 5]
    for sweep in sweeps:
        assert [(point.setting,) for point in sweep.points] == [point.kernel.launch.nvtx for point in sweep.points]
        assert sweep.choice.setting in sweep.answer.next_step


def test_a_range_that_counts_iterations_or_holds_every_point_names_nothing():
    sweep = launches("l1_reuse_sweep.raw.csv")
    named = [replace(one, nvtx=("all", f"run {run}", f"p{at}")) for run in (1, 2) for at, one in enumerate(sweep)]
    assert {point.setting for point in judged(named).sweeps[0].points} == {f"p{at}" for at in range(len(sweep))}
    shared = [replace(one, nvtx=("all",)) for one in sweep]
    assert [point.setting for point in judged(shared).sweeps[0].points] == [""] * len(sweep)
