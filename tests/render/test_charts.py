import math
import re

import pytest
from msgspec.structs import replace

import ncuinsight
from ncuinsight.model.occupancy import Curve
from ncuinsight.model.results import Accounting, Factor
from ncuinsight.render import bars, opportunities, plots
from ncuinsight.render.code_spans import with_code
from ncuinsight.render.roofline import plot_roofline
from tests.paths import FIXTURES
from tests.render.samples import SHAPES, results_of


def test_the_waterfall_steps_from_expected_to_measured():
    factors = (Factor("warps", "Warps", 4), Factor("waiting", "Waiting", 1 / 16), Factor("clock", "Clock", 2))
    rows = bars.waterfall(Accounting(factors, "")).rows
    assert [row.value for row in rows] == ["4x", "÷ 16", "× 2", "0.5x"]
    spans = [(round(row.bars[0].start), round(row.bars[0].width)) for row in rows]
    assert spans == [(50, 50), (0, 100), (0, 25), (25, 25)]


@pytest.mark.slow
def test_measured_points_lie_where_the_axes_say():
    (pair,) = results_of("pair").comparisons
    plot = plots.comparison_speed(pair)
    (height_of_1x,) = (100 - y for y, label in plot.y_ticks if label == "1x")
    assert [mark.x for mark in plot.marks] == [25, 100]
    assert [(100 - mark.y) / height_of_1x for mark in plot.marks] == pytest.approx([1, pair.speedup])


def test_a_curve_names_the_end_of_the_next_step():
    plot = plots.occupancy_curve(Curve("registers", ((1, 100), (33, 75), (41, 50), (255, 50)), (64, 50), (40, 75)))
    assert "With 40, occupancy would be 75%" in plot.caption
    assert (plot.marks[0].x, plot.marks[0].y) == (25, 50)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_everything_drawn_stays_inside_its_plot(shape):
    results = results_of(shape)
    drawn = [
        *map(plots.kernel_speed, results.kernels),
        *map(plots.comparison_speed, results.comparisons),
        *map(plots.sweep_speed, results.sweeps),
        *(plots.occupancy_curve(curve) for kernel in results.kernels for curve in kernel.curves),
    ]
    for plot in filter(None, drawn):
        places = " ".join((plot.line, plot.band, plot.ideal, plot.joined)).replace(",", " ").split()
        places += [place for mark in plot.marks for place in (mark.x, mark.y)]
        assert all(0 <= float(place) <= 100 for place in places)


def test_a_basic_capture_has_no_stall_chart():
    assert bars.stalls(results_of("basic").kernels[0]) is None


def test_a_sweep_is_drawn_in_warps_and_against_the_point_to_use():
    (sweep,) = results_of("sweep").sweeps
    plot = plots.sweep_speed(sweep)
    (chosen,) = (mark for mark in plot.marks if mark.chosen)
    assert (chosen.x, str(sweep.choice.warps_per_sm)) in plot.x_ticks
    assert (chosen.y, "1x") in plot.y_ticks


@pytest.mark.slow
def test_no_measured_run_is_drawn_above_the_roof():
    (pair,) = results_of("pair").comparisons
    assert plots.comparison_speed(pair).roof is not None
    assert plots.comparison_speed(replace(pair, speedup=1.3)).roof is None


@pytest.mark.slow
def test_the_opportunities_lie_on_one_log_scale_with_1x():
    (kernel,) = results_of("kernel").kernels
    chart = opportunities.chart(kernel)
    (origin,) = (place for place, label in chart.ticks if label == "1x")
    scales = []
    for entry, row in zip(kernel.opportunities, chart.rows, strict=False):
        (bar,) = row.bars
        gain = entry.estimate
        places = ((bar.start, gain.low), (bar.tick, gain.speedup), (bar.start + bar.width, gain.high))
        scales += [(place - origin) / math.log(ratio) for place, ratio in places]
    assert len(scales) >= 6
    assert scales == pytest.approx([scales[0]] * len(scales))


def test_a_stream_sits_on_the_rooflines_slope_at_its_dram_throughput():
    (kernel,) = ncuinsight.analyze(FIXTURES / "triad_w64.raw.csv").results.kernels
    roofline = kernel.roofline
    assert roofline.flops_per_byte == pytest.approx(2 / 12, rel=0.05)  # an FMA for two loads and a store
    share = roofline.flops_per_second / roofline.roof_at(roofline.flops_per_byte)
    assert 100 * share == pytest.approx(kernel.launch["dram_throughput_pct"], abs=1)
    (mark,) = plot_roofline(roofline).marks
    assert 0 < mark.x < 100 and 0 < mark.y < 100
    assert results_of("basic").kernels[0].roofline is None


@pytest.mark.parametrize(
    ("sentence", "spans"),
    [
        ("Use __launch_bounds__(256, 4); -Xptxas -v shows it.", ["__launch_bounds__(256, 4)", "-Xptxas", "-v"]),
        ("Coalescing at add.cu:16 (1.5x to 2x) suits CuPy's float4 and PyTorch.", ["add.cu:16", "float4"]),
        ("Pass num_warps=8, or pad to tile[32][33] <b>", ["num_warps=8", "tile[32][33]"]),
        ("After x,y=cuda.grid(2), drop .double() and write 0.5f.", ["x,y=cuda.grid(2)", ".double()", "0.5f"]),
    ],
)
def test_code_in_a_sentence_is_set_as_code(sentence, spans):
    marked = with_code(sentence)
    assert re.findall("<code>(.*?)</code>", marked) == spans
    assert marked.striptags() == sentence
