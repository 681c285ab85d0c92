"""The action and the examples: linted, and their scripts run as a runner would against the stand-ins."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ncuinsight.cli import ticket as ticket_cli
from tests.paths import ROOT
from tests.tickets.support import HIGH, LOW, PAIR, SMALL_PAIR, our_comment, outcome_in, post, zipped

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
ARTIFACT = "https://git.example/gpu/kernels/actions/runs/42/artifacts/7"


def links_in(comment):
    return re.findall(r"\]\((.*?)\)", comment)


def example(name):
    return yaml.safe_load((ROOT / "examples" / name).read_text())


@pytest.fixture
def shell(tmp_path):
    """Runs a script with the command where the action installs it, and on PATH."""
    if not shutil.which("bash"):
        pytest.skip("bash is not on PATH")
    program = tmp_path / "ncuinsight-venv" / "bin" / "ncuinsight"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\nexec "$TEST_PYTHON" -m ncuinsight "$@"\n')
    program.chmod(0o755)

    def shell(script, **variables):
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, "TEST_PYTHON": sys.executable, "PYTHONPATH": str(ROOT), **variables}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return shell


@pytest.fixture
def action(shell, github, tmp_path):
    """Runs the action's own scripts with a workflow's token, and stands in for the upload between them.

    Gives the last script's process, and the outputs of all steps.
    """
    github.act_as_app("github-actions")

    def action(url, *, server="https://github.com", repository="gpu/kernels", artifact=ARTIFACT, own_comment="false"):
        outputs = {}
        for name in ("page", "answer"):
            values = {
                "${{ inputs.token }}": github.token,
                "${{ inputs.url }}": url,
                "${{ inputs.source }}": "false",
                "${{ inputs.signed-in-downloads }}": "false",
                "${{ steps.keep.outputs.artifact-url }}": artifact if outputs.get("keep") == "true" else "",
                STEPS["page"]["env"]["OWN_COMMENT"]: own_comment,
            }
            (file := tmp_path / "outputs").write_text("")
            done = shell(
                STEPS[name]["run"],
                **{variable: values[value] for variable, value in STEPS[name]["env"].items()},
                RUNNER_TEMP=str(tmp_path),
                GITHUB_OUTPUT=str(file),
                GITHUB_SERVER_URL=server,
                GITHUB_REPOSITORY=repository,
            )
            outputs |= dict(line.split("=", 1) for line in file.read_text().splitlines())
        return done, outputs

    return action


@pytest.mark.slow
def test_the_workflows_and_their_use_of_the_action_pass_actionlint(tmp_path):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not on PATH; conda-forge has it")
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    shutil.copy(ROOT / "examples" / "jira-schedule.yml", workflows)
    shipped = Path(shutil.copy(ROOT / "examples" / "github-workflow.yml", workflows)).read_text()
    (workflows / "local.yml").write_text(shipped.replace("OWNER/ncuinsight@main", "./"))
    # actionlint reads only the outline of an action, so its steps are linted as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": list(STEPS.values())}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_page_that_is_no_longer_linked_expires_within_a_week():
    assert STEPS["keep"]["with"]["retention-days"] == "${{ inputs.retention-days }}"
    assert 1 <= int(ACTION["inputs"]["retention-days"]["default"]) <= 7


def test_no_script_holds_an_expression():
    steps = [*STEPS.values(), *example("jira-schedule.yml")["jobs"]["answer"]["steps"]]
    assert not any("${{" in step.get("run", "") for step in steps)


def test_the_workflow_needs_no_event_that_is_blocked_by_default():
    events = example("github-workflow.yml")[True]  # YAML reads the key `on` so
    assert "pull_request_target" not in events
    assert {"issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment"} <= {
        *events
    }


def test_the_action_links_to_the_page_that_it_kept_and_each_run_renews_the_link(action, github):
    assert list(STEPS)[-3:] == ["page", "keep", "answer"]
    ticket = github.open_ticket(files=SMALL_PAIR)
    done, outputs = action(ticket.url)
    assert (done.returncode, outputs["outcome"]) == (0, "posted"), done.stdout
    assert "reread_slice" in Path(outputs["page"]).read_text()
    assert links_in(our_comment(github, ticket)) == [ARTIFACT]
    assert action(ticket.url, artifact=f"{ARTIFACT}1")[1]["outcome"] == "updated"
    assert links_in(our_comment(github, ticket)) == [f"{ARTIFACT}1"]


@pytest.mark.parametrize(
    "case",
    [{"server": "https://git.example"}, {"repository": "gpu/public"}, {"artifact": ""}],
    ids=["Enterprise Server", "another repository's ticket", "the upload failed"],
)
def test_the_action_links_to_no_page_that_it_did_not_keep(action, github, case):
    ticket = github.open_ticket(files=SMALL_PAIR)
    assert action(ticket.url, **case)[1]["outcome"] == "posted"
    assert links_in(our_comment(github, ticket)) == []


def test_the_action_does_not_answer_its_own_comment(action, github):
    ticket = github.open_ticket(files=SMALL_PAIR)
    assert action(ticket.url, own_comment="true")[1] == {"outcome": "unchanged"}
    assert github.requests == []
    post(github, ticket)
    (opening,) = re.findall(r"startsWith\(.*, '(.*)'\)", STEPS["answer"]["env"]["OWN_COMMENT"])
    assert our_comment(github, ticket).startswith(opening)


def test_the_action_passes_on_a_ticket_with_no_profile(action, github):
    done, outputs = action(github.open_ticket("The logo is blurred.").url)
    assert (done.returncode, outputs) == (0, {"outcome": "no profile"})


def test_the_action_fails_with_the_tracker(action, github):
    done, outputs = action(f"{github.project_url}/issues/9")
    assert (done.returncode, outputs) == (3, {})
    assert "404" in done.stdout


def test_a_file_name_is_neither_shell_nor_a_workflow_command(action, github, tmp_path):
    name = "$(touch ran) `touch ran` ##[error]x.ncu-rep"
    done, _ = action(github.open_ticket(name, {"a.zip": zipped({name: b"NVR\0", **PAIR})}).url)
    first, *middle, last = done.stdout.splitlines()
    assert "$(touch ran) `touch ran`" in "".join(middle)
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert not (tmp_path / "ran").exists()


def test_the_gitlab_schedule(shell, gitlab):
    ticket = gitlab.open_ticket(files=SMALL_PAIR, labels=["ncu"])
    job = example("gitlab-ci.yml")["ncuinsight"]
    assert job["stage"] in ("build", "test", "deploy")  # the default stages that start a pipeline
    (script,) = job["script"]
    done = shell(script, CI_PROJECT_URL=gitlab.project_url, NCUINSIGHT_TOKEN=gitlab.token)
    assert done.returncode == 0, done.stderr
    assert outcome_in(our_comment(gitlab, ticket)) == "slower"


def test_the_jira_schedule(shell, jira):
    ticket = jira.open_ticket(files={"z.csv": LOW, "a.csv": HIGH}, labels=["ncu"])
    step = example("jira-schedule.yml")["jobs"]["answer"]["steps"][-1]
    settings = {"${{ secrets.JIRA_TOKEN }}": jira.token, "${{ vars.JIRA_PROJECT_URL }}": jira.project_url}
    done = shell(step["run"], **{name: settings[value] for name, value in step["env"].items()})
    assert done.returncode == 0, done.stderr
    assert outcome_in(our_comment(jira, ticket)) == "slower"


def test_the_manual_has_every_option_and_input():
    manual = (ROOT / "docs" / "tickets.md").read_text()
    options = {parameter.opts[0] for parameter in ticket_cli.command.params if parameter.opts[0].startswith("-")}
    assert set(re.findall(r"^\| `(-[\w-]+)", manual, re.MULTILINE)) == options
    assert all(f"`{name}`" in manual for name in (*ACTION["inputs"], *ACTION["outputs"]))
