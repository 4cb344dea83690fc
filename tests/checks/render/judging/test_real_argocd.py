"""The `argocd` verdicts and the suggested `ignoreDifferences` rules, against a real Argo CD."""

import json
from collections import defaultdict
from typing import NamedTuple

import pytest

from tests.checks.render.judging.support import INPUTS, RANDOM, RESPECT, chart_of, release_of, thing, workload
from tests.checks.render.support import CASES
from tests.harness.argocd import Application, Result
from tests.harness.gitops import application, git_source
from tests.harness.programs import CHARTS
from tests.harness.run import write

KINDS = "secret,configmap,deployment,statefulset,daemonset,job,validatingwebhookconfiguration"
SERVER_SIDE = "ServerSideApply=true"
ANOTHER = "{{ .Values.image }}"
LATER_IMAGE = "registry.example/later:2"
SYNCED = Result(None, [])


def job(options):
    return workload("Job", {"argocd.argoproj.io/sync-options": options}, container={"args": [RANDOM]})


def variables(**values):
    return {"env": [{"name": name, "value": value} for name, value in values.items()]}


# By name: the objects, and the Application's syncOptions.
MADE = {
    "force": ([job("Force=true")], []),
    "replace": ([job("Replace=true")], []),
    "force-server-side": ([job("Force=true")], [SERVER_SIDE]),
    "force-and-replace-server-side": ([job("Force=true")], [SERVER_SIDE, "Replace=true"]),
    "force-in-the-application": ([job("Prune=true")], ["Force=true", "Replace=true"]),
    "sync-fail-hook": (
        [thing("ConfigMap", "hook", {"argocd.argoproj.io/hook": "SyncFail"}, data={"a": RANDOM}), thing("ConfigMap")],
        [],
    ),
    "rule-in-env": ([workload(container=variables(TOKEN=RANDOM, OTHER=f"is {ANOTHER}"))], []),
    "rule-for-string-data": ([thing("Secret", stringData={"token": RANDOM, "other": f"is {ANOTHER}"})], []),
    "rule-beside-data": (
        [thing("Secret", stringData={"token": RANDOM}, data={"other": "{{ print `is ` .Values.image | b64enc }}"})],
        [],
    ),
}
GIVEN = [path.name for path in sorted(INPUTS.glob("argocd-*"))]
WITHOUT_A_RULE = ("job-name-random", "preinstall-hook-key", "uuid-as-map-key", "revision-job-name")
WITH_RULES = [name for name, case in CASES.items() if case["expect"]["fields"] and name not in WITHOUT_A_RULE]
WITH_RULES += [name for name in MADE if name.startswith("rule-")]
# Two have only Secrets, and a Job's image is immutable.
WITH_NO_IMAGE_TO_CHANGE = ("encrypt-aes-iv", "helper-included-twice", "job-template-timestamp")


class Round(NamedTuple):
    """A hard refresh and a sync of one Application, on another day."""

    refreshed: Result
    sync_error: str | None
    before: dict
    after: dict


class Deployed:
    """All the Applications, which go through each step together."""

    def __init__(self, argocd, folder):
        self.argocd, self.days = argocd, 0
        apps = [Application(name, CHARTS / name) for name in CASES]
        apps += [Application(name, INPUTS / name) for name in GIVEN]
        for name, (objects, options) in MADE.items():
            apps.append(Application(name, chart_of(folder / name, *objects), {"image": "app"}, list(options)))
        self.apps = {app.name: app for app in apps}
        self.reports = {app.name: self._report(app, folder) for app in apps}
        errors = {name: error for name, error in argocd.sync(*apps).items() if error}
        assert list(errors) == ["force-server-side"], errors  # kubectl never takes those two options together
        self.plain = self._round(apps)

        ruled = [self.apps[name] for name in WITH_RULES]
        for app in ruled:
            app.ignore_differences = list(self.reports[app.name].ignore_differences)
            app.sync_options.append(RESPECT)
        self.with_rules = self._round(ruled)
        self.after_the_rules = argocd.compare_after_sync(*ruled)
        for app in ruled:
            app.values["image"] = LATER_IMAGE
        self.changed = self._round(ruled)
        self.after_the_change = argocd.compare_after_sync(*ruled)

    def _report(self, app, folder):
        repository = folder / "gitops" / app.name
        write(repository, {f"chart/{path.relative_to(app.chart)}": path.read_bytes() for path in files_in(app.chart)})
        source = git_source("chart", valuesObject=app.values)
        spec = {"destination": {"namespace": app.name}, "syncPolicy": {"syncOptions": app.sync_options}}
        write(repository, {".git/HEAD": "", "app.yaml": json.dumps(application(source, app.name, **spec))})
        return release_of(repository / "app.yaml")

    def _round(self, apps):
        self.days += 1
        self.argocd.set_days_ahead(self.days)
        before = self._contents()
        refreshed, errors = self.argocd.refresh(*apps), self.argocd.sync(*apps)
        after = self._contents()
        return {name: Round(refreshed[name], errors[name], before[name], after[name]) for name in refreshed}

    def _contents(self):
        """By Application, what its objects hold."""
        contents = defaultdict(dict)
        for body in self.argocd.objects(KINDS):
            metadata = body["metadata"]
            owner = metadata.get("annotations", {}).get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
            held = {key: body.get(key) for key in ("data", "spec", "webhooks")} | {"labels": metadata.get("labels")}
            text = json.dumps(held).replace(metadata["uid"], "")  # a Job's labels hold it
            contents[owner][body["kind"], metadata["name"]] = text
        return contents


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def deployed(argocd, tmp_path_factory):
    yield Deployed(argocd, tmp_path_factory.mktemp("charts"))
    argocd.set_days_ahead(0)


@pytest.mark.parametrize("name", [name for name in (*CASES, *GIVEN, *MADE) if name != "keys-env-order"])  # by chance
def test_the_verdict_is_what_happens(name, deployed):
    seen = deployed.plain[name]
    assert seen.refreshed.error is None
    if seen.sync_error:
        verdict = "fails"
    elif seen.refreshed.out_of_sync:
        verdict = "out-of-sync"
    else:
        verdict = "stable" if seen.before == seen.after else "every-upgrade"
    assert deployed.reports[name].verdicts == {"argocd": verdict}


@pytest.mark.parametrize("name", WITH_RULES)
def test_with_the_suggested_rules_it_is_synced_and_nothing_is_rewritten(name, deployed):
    seen = deployed.with_rules[name]
    assert deployed.reports[name].ignore_differences
    assert (seen.refreshed, seen.sync_error, deployed.after_the_rules[name]) == (SYNCED, None, SYNCED)
    assert seen.before and seen.before == seen.after


@pytest.mark.parametrize("name", [name for name in WITH_RULES if name not in WITH_NO_IMAGE_TO_CHANGE])
def test_with_the_suggested_rules_another_value_still_arrives(name, deployed):
    seen = deployed.changed[name]
    in_base64 = "aXMgcmVnaXN0cnkuZXhhbXBsZS9sYXRlcjoy"
    assert (seen.sync_error, deployed.after_the_change[name]) == (None, SYNCED)
    assert LATER_IMAGE in str(seen.after) or in_base64 in str(seen.after)
    is_warned_of = any("leaves the Application Synced" in note for note in deployed.reports[name].notes)
    assert bool(seen.refreshed.out_of_sync) or is_warned_of
