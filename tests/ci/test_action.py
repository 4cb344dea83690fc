"""The steps of action.yml, run with the variables and files that GitHub's runner gives them."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.ci.support import commit, git, guarded, snippets, stable, unstable
from tests.cli.test_endings import ENDLESS, is_running, renders_of
from tests.harness.programs import ROOT, program
from tests.harness.run import chart, write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_, INSTALL, CHECK = ACTION["runs"]["steps"]
WORKFLOW, UPLOAD = snippets("guides/gate-a-repository.md", "GitHub Actions")
(CHART_REPOSITORY_STEP,) = yaml.safe_load(snippets("guides/gate-a-repository.md", "A repository of charts")[0])
DOCUMENTED_INPUTS = yaml.safe_load(WORKFLOW)["jobs"]["helmidem"]["steps"][1]["with"]


def run_step(step, context, folder, env):
    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: str(context[found[1]]), text)

    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=folder / filled(step.get("working-directory", ".")),
        env=os.environ | env | {name: filled(value) for name, value in step["env"].items()},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def runner_env(tmp_path_factory, published):
    temporary = tmp_path_factory.mktemp("runner")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": str(published), "RUNNER_TEMP": str(temporary)}
    done = run_step(INSTALL, {"steps.python.outputs.python-path": sys.executable}, temporary, env)
    assert done.returncode == 0, done.stderr
    return env


@pytest.fixture
def action(tmp_path, runner_env):
    def run(workspace, inputs, event_name="workflow_dispatch", event=None, env=None):
        assert set(inputs) <= set(ACTION["inputs"])
        files = {"GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": "", "GITHUB_EVENT_PATH": json.dumps(event)}
        write(tmp_path, files)
        variables = {name: str(tmp_path / name) for name in files}
        variables |= {"GITHUB_EVENT_NAME": event_name, "GITHUB_WORKSPACE": str(workspace)}
        context = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
        done = run_step(CHECK, context, workspace, runner_env | variables | (env or {}))
        assert "Traceback" not in done.stderr, done.stderr
        return SimpleNamespace(
            status=done.returncode,
            stderr=done.stderr,
            commands=[line for line in done.stdout.splitlines() if line.lstrip().startswith("::")],
            outputs=dict(line.split("=", 1) for line in (tmp_path / "GITHUB_OUTPUT").read_text().splitlines()),
            summary=(tmp_path / "GITHUB_STEP_SUMMARY").read_text(),
        )

    return run


@pytest.fixture
def fleet(tmp_path):
    """Its last commit brings one fault, and its first had another."""
    folder = tmp_path / "fleet"
    unstable(folder / "charts/old")
    stable(folder / "charts/web")
    commit(folder)
    guarded(folder / "charts/web", {"values.yaml": "token: ''"})
    commit(folder)
    return folder


def base(folder):
    return git(folder, "rev-parse", "HEAD~1").strip()


def test_the_documented_workflow_annotates_a_pull_requests_new_fault(action, fleet):
    done = action(fleet, DOCUMENTED_INPUTS, "pull_request", {"pull_request": {"base": {"sha": base(fleet)}}})
    assert done.status == 1
    (error,) = [line for line in done.commands if line.startswith("::error")]
    assert error.startswith("::error file=charts/web/templates/app.yaml,line=6,title=helmidem random-value::")
    counts = {"releases": "1", "unstable": "1", "unchecked": "0", "errors": "1", "warnings": "0", "ignored": "0"}
    assert done.outputs == counts | {"sarif-file": str(fleet / "helmidem.sarif")}
    assert {name: spec["value"] for name, spec in ACTION["outputs"].items()} == {
        name: f"${{{{ steps.check.outputs.{name} }}}}" for name in [*done.outputs, "preview-file"]
    }
    assert "### `charts/web`" in done.summary and "charts/old" not in done.summary
    assert len(json.loads((fleet / "helmidem.sarif").read_text())["runs"][0]["results"]) == 1


def test_a_preview_goes_into_the_summary_and_a_file_for_a_comment(action, fleet):
    done = action(fleet, {"preview": "true"}, "pull_request", {"pull_request": {"base": {"sha": base(fleet)}}})
    assert done.status == 1 and done.summary.startswith("## helmidem preview") and "charts/old" not in done.summary
    assert any(line.startswith("::error file=charts/web/templates/app.yaml,line=6,") for line in done.commands)
    assert Path(done.outputs["preview-file"]).read_text() == done.summary
    without_a_base = action(fleet, {"preview": "true"})
    assert without_a_base.outputs["releases"] == "2" and "preview-file" not in without_a_base.outputs


def test_a_push_is_compared_with_what_was_there_if_anything_was(action, fleet):
    inputs = {"changed-only": "true", "fail-on": "never"}
    assert action(fleet, inputs, "push", {"before": base(fleet)}).outputs["releases"] == "1"
    done = action(fleet, inputs, "push", {"before": "0" * 40})
    assert (done.status, done.outputs["releases"]) == (0, "2")


def test_no_change_installs_no_helm(action, fleet, tmp_path):
    commit(fleet, {"README.md": ""})
    inputs, cache = {"changed-only": "true", "helm-version": "3.19.0"}, {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = action(fleet, inputs, "merge_group", {"merge_group": {"base_sha": base(fleet)}}, cache)
    assert (done.status, done.outputs["releases"], (tmp_path / "cache").exists()) == (0, "0", False)
    assert "nothing to check" in done.summary


def test_a_shallow_checkout_says_what_to_set(action, fleet, tmp_path):
    git(tmp_path, "clone", "--depth=1", fleet.as_uri(), "clone")
    done = action(
        tmp_path / "clone", DOCUMENTED_INPUTS, "pull_request", {"pull_request": {"base": {"sha": base(fleet)}}}
    )
    assert done.status == 2 and "fetch-depth: 0" in done.commands[0]


def test_values_deployer_helm_version_and_working_directory(action, fleet, tmp_path):
    only_helm_3 = (
        '{{ if not (hasPrefix "v3.19.0" .Capabilities.HelmVersion.Version) }}{{ fail "another Helm" }}{{ end }}'
    )
    write(fleet, {"charts/my values.yaml": "token: fixed", "charts/web/templates/helm.yaml": only_helm_3})
    inputs = {"paths": "w*\nold\n", "values": "my values.yaml", "deployer": "flux, helm", "helm-version": "v3.19.0"}
    done = action(fleet, inputs | {"working-directory": "charts"}, env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert [done.outputs[name] for name in ("releases", "unstable", "unchecked")] == ["2", "1", "0"]
    assert "| Release | flux | helm | Version |\n" in done.summary
    assert done.commands[0].startswith("::error file=charts/old/templates/app.yaml,")


@pytest.mark.parametrize(
    "name", ["paths", "deployer", "fail-on", "changed-only", "preview", "helm-version", "shard", "config"]
)
def test_a_wrong_input_fails_and_stays_text(action, tmp_path, name):
    done = action(stable(tmp_path / "web"), {name: "$(touch made)\n::warning::hello"})
    assert done.status == 2 and not (tmp_path / "web/made").exists()
    assert done.commands and all(line.startswith("::error ") for line in done.commands)


def pull_request_from(name):
    return {
        "pull_request": {"base": {"repo": {"full_name": "us/charts"}}, "head": {"repo": name and {"full_name": name}}}
    }


@pytest.mark.parametrize(
    ("inputs", "head", "status"),
    [
        ({}, "us/charts", 0),
        ({}, "them/charts", 2),
        ({}, None, 2),
        ({"untrusted": "false"}, "them/charts", 0),
        ({"untrusted": "true"}, "us/charts", 2),
    ],
)
def test_a_forks_files_are_untrusted_by_default(inputs, head, status, action, tmp_path):
    web = stable(write(tmp_path, {"outside.yaml": "a: b"}) / "web")
    (web / "values.yaml").symlink_to(tmp_path / "outside.yaml")
    assert action(web, inputs, "pull_request", pull_request_from(head)).status == status


@pytest.mark.parametrize(
    ("link", "target", "inputs"),
    [
        ("helmidem.sarif", "outside/helmidem.sarif", {}),
        ("reports", "outside", {"sarif-file": "reports/helmidem.sarif"}),
        ("charts", "outside", {"working-directory": "charts", "untrusted": "true"}),
    ],
)
def test_it_never_writes_through_a_link(link, target, inputs, action, tmp_path):
    write(tmp_path, {"outside/helmidem.sarif": "the runner's own"})
    (stable(tmp_path / "web") / link).symlink_to(tmp_path / target)
    done = action(tmp_path / "web", inputs)
    assert done.status == 2 and len(done.commands) == 1
    assert (tmp_path / "outside/helmidem.sarif").read_text() == "the runner's own"


def test_debug_logging_is_verbose(action, tmp_path):
    assert "helmidem: helm template" in action(stable(tmp_path / "web"), {}, env={"RUNNER_DEBUG": "1"}).stderr


def test_what_was_passed_over_fails_if_it_deploys_a_chart_or_the_run_is_strict(action, tmp_path):
    folder = write(stable(tmp_path / "repo/web").parent, {"Pulumi.yaml": "runtime: go"})
    assert [action(folder, {"strict": strict}).status for strict in ("false", "true")] == [0, 2]
    done = action(write(folder, {"helmfile.yaml": "releases: [{name: a, chart: ./web}]"}), {"untrusted": "true"})
    assert (done.status, done.outputs["unchecked"]) == (2, "1") and "(1 failing the run)" in done.summary
    assert done.commands[0].startswith("::error file=helmfile.yaml,") and "accept-partial" in done.commands[0]


def test_the_documented_step_for_a_repository_of_charts_explores(action, tmp_path):
    switched = "{{ if .Values.auth }}" + (unstable(tmp_path / "model") / "templates/app.yaml").read_text() + "{{ end }}"
    chart(tmp_path / "repo/charts/web", {"templates/app.yaml": switched, "values.yaml": "auth: false"})
    inputs = CHART_REPOSITORY_STEP["with"]
    assert action(tmp_path / "repo", inputs | {"explore": "false"}).status == 0
    assert action(tmp_path / "repo", inputs).status == 1


def test_a_cancelled_job_says_so_and_leaves_no_helm(tmp_path):
    command = [sys.executable, "-m", "helmidem.cli.action"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=chart(tmp_path / "endless", ENDLESS), **pipes) as process:
        try:
            children = renders_of(process)
        finally:
            process.terminate()
        assert process.communicate() == ("::error title=helmidem could not run::interrupted by SIGTERM\n", "")
    assert process.returncode == 128 + signal.SIGTERM and not any(map(is_running, children))


def test_the_projects_own_workflow_passes(action, tmp_path):
    step = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]["charts"]["steps"][-1]
    done = action(ROOT, step["with"] | {"helm-version": "", "sarif-file": tmp_path / "out.sarif"})
    assert (step["uses"], done.status, done.outputs["unstable"]) == ("./", 0, "0")


def test_actionlint_and_zizmor_accept_the_action_and_the_workflows(tmp_path):
    documented = (WORKFLOW + UPLOAD).replace("OWNER/helmidem@REVISION", "./")  # so that its inputs are checked too
    commit(tmp_path, {"action.yml": (ROOT / "action.yml").read_text(), ".github/workflows/docs.yml": documented})
    for folder, command in [
        (tmp_path, [program("actionlint")]),
        (ROOT, [program("actionlint"), ".github/workflows/ci.yml"]),
        (ROOT, [program("zizmor"), "--offline", "--no-config", "action.yml", ".github/workflows/ci.yml"]),
    ]:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
