import html
import json

import pytest

import ncuinsight
from ncuinsight.render.html import to_html
from ncuinsight.render.jira import to_jira
from ncuinsight.render.json.report import to_json
from ncuinsight.render.markdown import to_markdown
from ncuinsight.render.terminal import to_text
from tests.paths import FIXTURES
from tests.render.samples import read_text, results_of


def readable(render, **options):
    text = render(results_of("pair"), **options)
    if render is to_json:
        return json.dumps(json.loads(text), ensure_ascii=False)
    if render is to_jira:
        return text.replace("\\", "").replace("\u2060", "")
    if render is to_html:
        return read_text(text)
    return html.unescape(text).replace("`", "")


@pytest.mark.parametrize("render", [to_html, to_json, to_markdown, to_jira, to_text])
def test_host_command_line_and_folders_appear_only_on_request(render):
    capture = results_of("pair").kernels[0].launch.capture
    secrets = [secret.strip() for secret in (capture.host, capture.command_line) if secret]
    assert secrets
    assert not [secret for secret in (*secrets, str(FIXTURES)) if secret in readable(render)]
    if render is not to_text:
        assert all(secret in readable(render, private=True) for secret in secrets)


def test_source_text_is_only_in_the_page_and_can_be_left_out():
    spot = results_of("pair").comparisons[0].hot_spots[0]
    line, operands = spot.source_text.strip(), spot.sass.split(",")[-1].strip()
    for code in (line, operands):
        assert code in readable(to_html)
        assert code not in readable(to_html, source_text=False)
        for render in (to_markdown, to_jira, to_json):
            assert code not in readable(render, private=True)
    assert f"{spot.file}:{spot.line}" in readable(to_html, source_text=False)


def test_of_a_trace_only_the_kernels_are_shown(tmp_path):
    events = [
        {"ph": "M", "name": "process_name", "pid": "hush-host", "args": {"name": "python /home/hush/train.py"}},
        *({"cat": kind, "name": "/home/hush/a.py", "ts": 0, "dur": 9} for kind in ("cpu_op", "gpu_user_annotation")),
        *({"cat": "kernel", "name": name, "ts": 0, "dur": 5, "args": {"file": "hush"}} for name in ("relax", "fade")),
    ]
    (path := tmp_path / "trace.json").write_text(json.dumps({"host_name": "hush-host", "traceEvents": events}))
    results = ncuinsight.analyze(path).results
    for render in (to_html, to_json, to_markdown, to_jira, to_text):
        assert ("relax" in render(results), "hush" in render(results)) == (True, False)
