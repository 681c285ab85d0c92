"""Which file is the before and which the after, for the shapes that real tickets take."""

import gzip
import io
import json
import re
import zipfile

import pytest

from benchmarks.fixes.launches import SETS, exports
from benchmarks.source_pages import read_pages
from ncuinsight.model.run_labels import side_of
from tests.tickets.support import (
    COPY_HIGH,
    COPY_LOW,
    HIGH,
    HIGH_TEXT,
    LOW,
    LOW_TEXT,
    PAIR,
    SCREENSHOT,
    capture,
    draft,
    in_block,
    names,
    plain,
    run,
    timed,
    zipped,
)

SPILLS = {"before.csv": capture("spill_bounds2.raw.csv"), "after.csv": capture("spill_bounds8.raw.csv")}


@pytest.fixture
def answer(github):
    """Gives the review of a ticket of these posts, each a text or some files. Its comment must name every file."""

    def answer(*posts):
        ticket = github.open_ticket()
        for post in posts:
            github.reply(ticket, **{"text" if isinstance(post, str) else "files": post})
        review, comment = draft(github, ticket)
        assert [name for name in names([*review.collection.documents, *review.problems]) if name not in comment] == []
        return review

    return answer


def rerun(text):
    """Another capture of the same launch, which its cycle count gives away."""
    return re.sub(r"(Elapsed Cycles +cycle +\d+)\d\d", r"\g<1>00", text).encode()


def results(review):
    return review.sections[0].results


def outcomes(review):
    return sorted(comparison.outcome for comparison in results(review).comparisons)


def sides(review):
    """The files of each comparison: those of the before, then those of the after."""
    pairings = [section.pairing for section in review.sections if section.pairing]
    return [(*names(pairing.before.profiles), *names(pairing.after.profiles)) for pairing in pairings]


def by_name(review):
    return review.sections[0].pairing.by_name


def duplicates(review):
    return [(duplicate.name, kept.name) for duplicate, kept in review.files.duplicates]


def logs(review):
    return [names(run.logs) for run in review.files.runs]


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("gemm_BEFORE.ncu-rep", "before"),
        ("gemmAfter2.csv", "after"),
        ("new_baseline.csv", "before"),
        ("after_old_flags.csv", "after"),
        ("before_after.zip/after/k.csv", "after"),
        ("before.zip/new_kernel.csv", "before"),
        ("before_and_after.csv", None),
        ("threshold.csv", None),
        ("newton_fold.csv", None),
        ("afternoon.csv", None),
    ],
)
def test_sides_are_whole_words(name, side):
    assert side_of(name) == side


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "expected", "named"),
    [
        ({"after.csv": HIGH, "before.csv": LOW}, ("before.csv", "after.csv"), True),
        ({"k_new.csv": HIGH, "k_old.csv": LOW}, ("k_old.csv", "k_new.csv"), True),
        ({"capped.csv": HIGH, "baseline.csv": LOW}, ("baseline.csv", "capped.csv"), True),
        ({"z.csv": LOW, "a.csv": HIGH}, ("z.csv", "a.csv"), False),
        ({"new_1.csv": LOW, "new_2.csv": HIGH}, ("new_1.csv", "new_2.csv"), False),
        ({"after.csv.gz": gzip.compress(HIGH), "1.zip": zipped({"before.csv": LOW})}, ("1.zip", "after.csv.gz"), True),
        ({"p.zip": zipped({"after.csv": HIGH, "before.csv": LOW})}, ("p.zip/before.csv", "p.zip/after.csv"), True),
        ({"p.zip": zipped({"new/k.csv": HIGH, "old/k.csv": LOW})}, ("p.zip/old/k.csv", "p.zip/new/k.csv"), True),
    ],
)
def test_names_come_before_order(answer, files, expected, named):
    review = answer(files)
    assert (sides(review), by_name(review)) == ([expected], named)
    assert outcomes(review) == ["slower"]


@pytest.mark.slow
@pytest.mark.parametrize("pair", [("pr.csv", "main.csv"), ("k_v4.csv", "k_v3.csv"), ("proposed.csv", "current.csv")])
@pytest.mark.parametrize("packed", [False, True])
def test_branches_and_versions_come_before_order(answer, pair, packed):
    files = dict(zip(pair, (HIGH, LOW), strict=True))
    assert outcomes(answer({"p.zip": zipped(files)} if packed else files)) == ["slower"]


def test_two_uploads_of_one_name(answer):
    review = answer({"profile.csv": LOW}, {"profile.csv": HIGH})
    assert (sides(review), by_name(review)) == ([("profile.csv", "profile (2).csv")], False)
    assert outcomes(review) == ["slower"]


@pytest.mark.slow
def test_the_newest_of_four_meets_the_first_and_the_one_before_it(answer):
    review = answer({"a.csv": LOW}, {"b.txt": rerun(HIGH_TEXT)}, {"c.txt": rerun(LOW_TEXT)}, {"d.csv": HIGH})
    assert sides(review) == [("a.csv", "d.csv"), ("c.txt", "d.csv")]
    assert outcomes(review) == ["slower"]


def compared_us(review):
    return [
        tuple(sum(launch["duration_ns"] for launch in run.launches) / 1000 for run in (one.before, one.after))
        for one in (section.pairing for section in review.sections)
    ]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "name", ["fixed", "v2", "latest", "tuned", "pr", "current", "reverted", "x", "after", "new", "without_unroll"]
)
def test_a_later_upload_is_the_later_run(answer, name, together):
    first, later = {"before.csv": timed(100), "after.csv": timed(140)}, {f"{name}.txt": timed(90)}
    review = answer(first | later) if together else answer(first, later)
    assert compared_us(review) == [(100, 90), (140, 90)]


@pytest.mark.parametrize(
    ("uploads", "expected"),
    [
        ("before=100 after=140; rebased_on_main=90", [(100, 90), (140, 90)]),
        ("before=100 after=140; old_block_size=90", [(100, 90), (140, 90)]),
        ("a=100 b=140; main_loop_unrolled=90", [(100, 90), (140, 90)]),
        ("naive=100; tiled=50; naive_unrolled=90", [(100, 90), (50, 90)]),
        ("tiled=50; naive_gemm=100", [(100, 50)]),
        ("gemm_pr=140; gemm_main=100", [(100, 140)]),
        ("before=900 after=140; before_rerun=100", [(100, 140)]),
        ("before_n1=100 after_n1=90 before_n4=400 after_n4=360", [(500, 450)]),
        ("after_fp16=9 after_fp32=18; old_fp16=10 old_fp32=20", [(30, 27)]),
        ("old_fp16=10 old_fp32=20; new_fp16=15 new_fp32=25; fix_fp16=5 fix_fp32=9", [(30, 14), (40, 14)]),
        ("before=900 after=140; before=100", [(100, 140)]),
        ("before=900 after=140; baseline=100", [(100, 140)]),
        ("before=140 after=140; before=100", [(100, 140)]),
        ("before=140 after=100; before=100 after=140", [(100, 140), (100, 140)]),
        ("before=900:other after=140; before=100", [(100, 140)]),
        ("before=900:other after=140; old=100", [(100, 140)]),
        ("before=100 after=900:other; after=140", [(100, 140)]),
        ("before=900; before=100; after=140", [(100, 140)]),
        ("main=900 pr=140; main=100", [(100, 140)]),
        ("a=900 b=140; a=100", [(100, 140)]),
        ("before=100 after=140; after=120; after=90", [(100, 90), (120, 90)]),
        ("k=100; k=140; k=90", [(100, 90), (140, 90)]),
        ("after=140; before=100", [(100, 140)]),
        ("optimized=140; try2=100", [(140, 100)]),
        ("after=140 fixed=100", [(140, 100)]),
        ("main_v1=140; main_v2=100; main_v3=90", [(140, 90), (100, 90)]),
        ("k_v3=90; k_v1=140; k_v2=100", [(140, 90), (100, 90)]),
        ("before_a=900:a before_b=10:b after_a=140:a after_b=10:b; before_a=100:a", [(110, 150)]),
        (
            "before_a=10:a before_b=20:b after_a=30:a after_b=40:b; after_a=1:a after_b=2:b",
            [(30, 3), (70, 3)],
        ),
        ("before_rank0=10 before_rank1=11 after_rank0=20 after_rank1=21", [(21, 41)]),
    ],
)
def test_a_later_upload_replaces_one_of_its_name_or_role(github, uploads, expected):
    ticket = github.open_ticket()
    for post in uploads.split(";"):
        files = (re.split("[=:]", file) for file in post.split())
        github.reply(ticket, files={f"{name}.csv": timed(*content) for name, *content in files})
    assert compared_us(draft(github, ticket)[0]) == expected


def test_an_archive_uploaded_again_replaces_both_its_runs(answer):
    uploads = [{"p.zip": zipped({"before.csv": timed(n), "after.csv": timed(2 * n)})} for n in (900, 100)]
    assert compared_us(answer(*uploads))[0] == (100, 200)


def test_a_trace_goes_with_its_profile_and_is_no_run(answer):
    trace = b"Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
    trace += b"100.0,300000,1,300000.0,300000.0,300000,300000,0.0,reread_slice\n"
    review = answer({"before.csv": LOW}, {"before_nsys.csv": trace})
    assert (logs(review), sides(review)) == ([["before_nsys.csv"]], [])


@pytest.mark.slow
def test_the_file_of_a_capture_is_one_run_and_no_trace(answer):
    with zipfile.ZipFile(content := io.BytesIO(capture("capture/plate.zip")), "a") as archive:
        archive.writestr("timeline.json", json.dumps({"traceEvents": [], "stepTimeNs": 2e6}))
    alone = results(answer({"capture.zip": content.getvalue()}))
    assert (alone.answer.fix, alone.triage.step.launches, alone.triage.step.wall_ns) == ("coalesce", 17, 2e6)
    review = answer({"before.csv": timed(900, "relax")}, {"after.zip": content.getvalue()})
    assert sides(review) == [("before.csv", "after.zip")]


@pytest.mark.slow
def test_captures_inside_another_archive_are_one_run_each(answer):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("before.csv", timed(900, "relax"))
        archive.writestr("after.zip", capture("capture/plate.zip"))
    assert sides(answer({"runs.zip": content.getvalue()})) == [("runs.zip/before.csv", "runs.zip/after.zip")]


def test_a_damaged_file_is_forgotten_once_it_is_uploaded_whole(answer):
    assert answer({"before.csv": LOW, "after.csv": b""}, {"after.csv": HIGH}).problems == []


@pytest.mark.parametrize(
    ("upload", "told"),
    [
        ({"fixed.csv": timed(70)}, ["fixed.csv", "after.csv", "2x faster"]),
        ({"baseline.csv": timed(70)}, ["baseline.csv", "before.csv"]),
        ({"again.csv": timed(140)}, ["again.csv", "after.csv"]),
        ({"fixed.ncu-rep": b"NVR\0"}, ["fixed.ncu-rep", "cut short"]),
    ],
)
def test_the_comment_opens_with_what_the_newest_upload_changed(github, upload, told):
    ticket = github.open_ticket(files={"before.csv": timed(100), "after.csv": timed(140)})
    github.reply(ticket, files=upload)
    review, comment = draft(github, ticket)
    opening, headline, _ = plain(comment).partition(results(review).answer.headline)
    assert re.search(".*".join(told), opening, re.DOTALL)
    assert (bool(headline), "|" in opening) == (True, False)


@pytest.mark.slow
def test_one_file_a_kernel_on_each_side(answer):
    review = answer({"before_l1.csv": LOW, "before_c.csv": COPY_LOW, "after_l1.csv": HIGH, "after_c.csv": COPY_HIGH})
    assert outcomes(review) == ["faster", "slower"]


def test_one_profile_gets_a_forecast(answer):
    review = answer({"k.csv": COPY_LOW, "k.cu": b"__global__ void k() {}", "k.png": SCREENSHOT})
    assert names(review.collection.documents) == ["k.csv"]
    assert [kernel.forecast.verdict for kernel in results(review).kernels] == ["will-help"]


def test_one_file_that_holds_a_sweep(answer):
    review = answer({"sweep.csv": capture("l1_reuse_sweep.raw.csv")})
    assert [len(sweep.points) for sweep in results(review).sweeps] == [6]


def test_the_same_file_twice_is_not_compared_with_itself(answer):
    review = answer({"before.csv": LOW, "after.csv": LOW})
    assert duplicates(review) == [("after.csv", "before.csv")]
    assert outcomes(review) == []


@pytest.mark.slow
def test_reports_beside_their_exports(answer):
    forms = ("details.txt", "ncu-repz", "details.csv", "raw.csv")
    review = answer(*({f"{w}.{form}": capture(f"l1_reuse_{w}.{form}") for form in forms} for w in ("w16", "w64")))
    assert (len(duplicates(review)), len(sides(review))) == (6, 1)
    assert outcomes(review) == ["slower"]


def test_an_excerpt_pasted_in_the_discussion_is_no_new_run(answer, github):
    excerpt = LOW_TEXT[LOW_TEXT.index("    Section: Occupancy") :].partition("\n\n")[0]
    review = answer(PAIR, f"Look at this:\n{in_block(github, excerpt)}")
    assert duplicates(review) == [("pasted text", "before.csv")]
    assert outcomes(review) == ["slower"]


def test_lines_without_a_duration_do_not_displace_the_comparison(answer, github):
    text = capture("triad_w32.details.txt").decode()
    review = answer(PAIR, in_block(github, text[text.index("    Section: Occupancy") :].partition("\n\n")[0]))
    assert names(review.files.partial_profiles) == ["pasted text"]
    assert outcomes(review) == ["slower"]


def test_a_sentence_that_begins_with_after_names_no_side(answer, github):
    posts = f"After profiling I get:\n{in_block(github, LOW_TEXT)}", f"With more warps:\n{in_block(github, HIGH_TEXT)}"
    review = answer(*posts)
    assert not by_name(review)
    assert outcomes(review) == ["slower"]


def test_output_pasted_without_a_fence(answer):
    review = answer(f"Hello, I get\n\n{LOW_TEXT}\nWhy?", f"And now\n\n{HIGH_TEXT}")
    assert outcomes(review) == ["slower"]


def test_talk_about_occupancy_is_no_profile(answer):
    talk = "Achieved occupancy: 24%\nTheoretical occupancy is 25% and the duration is 353 us, with 32 registers."
    review = answer(PAIR, talk, "| kernel | time |\n| --- | --- |\n| copy | 3 ms |")
    assert names(review.collection.documents) == list(PAIR)


def test_a_typed_table_is_read_alone_but_yields_to_a_profile(answer):
    table = (
        "| Kernel | Duration (us) | Achieved Occupancy (%) |\n| --- | --- | --- |\n| a | 350 | 24 |\n| b | 660 | 95 |"
    )
    assert results(answer(table)).sources == ("pasted text",)
    assert names(answer({"k.csv": LOW}, table).files.partial_profiles) == ["pasted text"]


def test_a_build_log_goes_to_every_run_that_it_describes(answer):
    review = answer({**SPILLS, "build.log": capture("spill.build.log")})
    assert logs(review) == [["build.log"], ["build.log"]]
    assert results(review).comparisons[0].causes[0].rule == "register-spill"


def test_a_source_page_goes_with_its_raw_page(answer):
    folder, files = SETS["lab"], {}
    for stem, name in (("a", "drift.none"), ("b", "drift.coalesce")):
        files |= {f"{stem}.csv": exports(folder)[f"{name}.raw.csv"], f"{stem}.source.csv": read_pages(folder)[name]}
    review = answer(files)
    assert logs(review) == [["a.source.csv"], ["b.source.csv"]]
    assert all(kernel.code for kernel in results(review).kernels)


def test_a_build_log_stays_away_from_a_run_with_other_registers(answer):
    log = capture("spill.build.log").replace(b"Used 79", b"Used 72")
    review = answer({**SPILLS, "build.log": log})
    assert logs(review) == [[], ["build.log"]]


def test_a_lone_profile_takes_the_log_although_the_registers_differ(answer):
    compiled_only = capture("linked.build.log").partition(b"nvlink")[0]
    review = answer({"k.csv": capture("linked.raw.csv"), "build.log": compiled_only})
    assert "linked-registers" in [finding.rule for finding in results(review).kernels[0].findings]


def test_a_build_log_that_fits_nothing_is_named(answer):
    review = answer(PAIR, {"other.log": capture("spill.build.log")})
    assert names(review.files.stray_logs) == ["other.log"]


def test_a_damaged_member_does_not_take_the_archive_with_it(answer):
    review = answer({"p.zip": zipped({"cut.zip": zipped(PAIR)[:200], **PAIR, "src/k.cu": b"int x;"})})
    assert names(review.problems) == ["p.zip/cut.zip"]
    assert outcomes(review) == ["slower"]


@pytest.mark.slow
def test_profiles_of_different_programs_are_reported_side_by_side(answer):
    review = answer({"a.csv": LOW}, {"b.csv.xz": capture("transformer.basic.csv.xz")})
    assert (len(review.unlike), sides(review)) == (1, [])
    assert outcomes(review) == []
    assert len(results(review).kernels) > 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        f"After:\n{HIGH_TEXT}\nBefore:\n{LOW_TEXT}",
        f"```\n== after ==\n{HIGH_TEXT}\n== baseline (16 warps) ==\n{LOW_TEXT}```",
        f"### After\nI get this:\n```\n{HIGH_TEXT}```\n**Before**\n\nIt was:\n```\n{LOW_TEXT}```",
    ],
    ids=["bare", "in one fence", "under headings"],
)
def test_labels_in_a_post_outrank_its_order(answer, text):
    review = answer(text)
    assert outcomes(review) == ["slower"]
    assert sides(review) == [("pasted text (before)", "pasted text (after)")]


@pytest.mark.slow
def test_a_copy_of_our_own_answer_is_no_profile(github, tmp_path):
    forms = [tmp_path / f"answer.{suffix}" for suffix in ("md", "txt", "json")]
    comment = run(github, github.open_ticket(files=PAIR).url, *(f"--output={path}" for path in forms)).stdout
    ticket = github.open_ticket(files={path.name: path.read_bytes() for path in forms})
    github.reply(ticket, f"It told me:\n\n{comment.partition('<!--')[0]}")
    github.reply(ticket, in_block(github, forms[1].read_text(encoding="utf-8")))
    assert run(github, ticket.url, status=2).stdout == ""


def test_a_side_that_holds_no_profile_is_named_only_beside_profiles(answer, github):
    review = answer({"before.csv": LOW, "after.csv": b"bash: ncu: not found", "sales.csv": b"a,b"})
    assert names(review.problems) == ["after.csv"]
    assert run(github, github.open_ticket(files={"new_customers.csv": b"a,b"}).url, status=2).stdout == ""
