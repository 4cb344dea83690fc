"""The steps of a rehearsal, and what each leaves for the next."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from helmidem.apply.rehearsal import surroundings
from helmidem.apply.rehearsal.credentials import Snapshot, compare_credentials
from helmidem.apply.rehearsal.current_values import current_values
from helmidem.apply.rehearsal.installation import Installation
from helmidem.apply.rehearsal.server import Server
from helmidem.chart.pack import pack
from helmidem.chart.session import Session
from helmidem.chart.tree import Chart
from helmidem.checks.subject import Subject
from helmidem.fixes.judge.next_image import images_in, next_image
from helmidem.fixes.values.supplied import with_last_values, with_value
from helmidem.manifests import references, workloads
from helmidem.manifests.render import Render, Resource
from helmidem.model.release import Release
from helmidem.model.values_fix import ValuesFix
from helmidem.reports import rehearsal as words
from helmidem.reports.carry_over import variable_for
from helmidem.reports.carry_over_script import carry_over_script
from helmidem.support.errors import HelmidemError
from helmidem.support.redact import redact
from helmidem.support.values import dig


class StepFailedError(Exception):
    """A step did not pass. The message is its detail, and holds no value."""


class RehearsedRelease:
    """One release on its way from the install to a new image. The methods stand in that order."""

    _installed: Snapshot
    _upgraded: Snapshot
    _fixed: Release

    def __init__(
        self, server: Server, session: Session, release: Release, fix: ValuesFix, patched: Chart | None
    ) -> None:
        self._api, self._helm, self._release, self._fix = server.api, session.helm, release, fix
        self._chart = session.fetcher.chart_of(release)
        self._next_chart = patched or self._chart
        self._installation = Installation(server, session.helm, release)
        self._generated: list[str] = []
        self.left_out = words.LeftOut(kubernetes=dig(self._api.get("/version"), "gitVersion"))

    def redacted(self, message: str) -> str:
        return redact(message, with_last_values(self._release, self._fix.values), self._generated)

    def install(self) -> None:
        resources = self._prepare_for(self._chart, self._release)
        self.left_out.made_up += surroundings.make_secrets(self._api, self._release, resources)
        self._installation.install(self._chart, self._release)
        self._installed = self._snapshot()

    def run_script(self) -> None:
        """Run the carry-over script, with made-up text for the keys that the user would have to give."""
        variables = {}
        for secret in self._fix.carry_over.secrets:
            if not any(secret.keys.values()):
                surroundings.make_up(self._api, secret.kind, secret.name, secret.namespace, secret.keys)
                self.left_out.made_up.append(f"{secret.kind}/{secret.name}")
                continue
            for key in (key for key, source in secret.keys.items() if source is None):
                variables[variable_for(secret, key)] = surroundings.MADE_UP
                self.left_out.made_up.append(f"{secret.kind}/{secret.name} {key}")
        self._installation.run_script(carry_over_script([(self._release, self._fix)]), variables)

    def upgrade_with_fix(self) -> None:
        """Upgrade with the fix, in which each placeholder takes the value that this install generated."""
        tree = self._fix.values
        resources = self._prepare_for(self._next_chart, with_last_values(self._release, tree))
        for path, text in current_values(self._fix, self._installed, resources):
            tree = with_value(tree, path, text)
            self.left_out.settings.append(path)
        self._fixed = with_last_values(self._release, tree)
        self._installation.upgrade(self._next_chart, self._fixed)
        self._upgraded = self._snapshot()

    def compare_credentials(self) -> str:
        carry_over, after = self._fix.carry_over, self._upgraded
        made = [after.data_of(secret.kind, secret.name, secret.namespace) or {} for secret in carry_over.secrets]
        carried = [text for data in made for text in data.values()]
        comparison = compare_credentials([*carry_over.kept, *carry_over.lost], self._installed, after, carried)
        if faults := [*comparison.faults, *self._missing_keys()]:
            raise StepFailedError("; ".join(dict.fromkeys(faults)))
        return words.credentials(comparison.kept, comparison.salted)

    def upgrade_again(self) -> None:
        self._installation.upgrade(self._next_chart, self._fixed)

    def compare_objects(self) -> None:
        before, after = _contents(self._upgraded.objects), _contents(self._installation.stored())
        if written := sorted({key[0] for key in before.keys() | after.keys() if before.get(key) != after.get(key)}):
            raise StepFailedError(words.written(written))

    def upgrade_to_a_new_image(self) -> str:
        """A Job refuses that, unless it has expired. One that the release always had is no fault of the fix."""
        jobs = [job for job in self._upgraded.objects if job.kind in workloads.RUN_TO_COMPLETION and not job.hooks]
        as_it_was = Subject(self._helm, self._chart, self._release)
        lasting = set.intersection(*map(_without_ttl, (self._installed.objects, as_it_was.shifted.render.resources())))
        for job in jobs:
            if job.label in lasting or not _without_ttl([job]):
                self._api.delete(job.body)
        self._installation.upgrade(*next_image(Subject(self._helm, self._next_chart, self._fixed)))
        changed = images_in(self._installation.stored()) - images_in(self._upgraded.objects)
        return words.new_images(len(changed), [job.label for job in jobs if job.label in lasting])

    def _prepare_for(self, chart: Chart, release: Release) -> list[Resource]:
        resources = Render(self._helm.template(release, pack(chart))).resources(definitions=True)
        surroundings.make_namespaces(self._api, release, resources)
        own = [resource for resource in resources if resource.kind == "CustomResourceDefinition"]
        self.left_out.kinds += surroundings.make_kinds(self._api, release, resources, [*own, *self._crds()])
        self.left_out.note_objects(resources)
        return resources

    def _crds(self) -> Iterator[Resource]:
        for chart in self._chart.walk():
            for name in chart.files:
                if name.startswith("crds/") and name.endswith((".yaml", ".yml", ".json")):
                    with suppress(HelmidemError):  # Helm has its say about that
                        yield from Render(chart.text(name)).resources(definitions=True)

    def _snapshot(self) -> Snapshot:
        snapshot = Snapshot(self._installation, self._release.namespace)
        self._generated += snapshot.secret_texts()
        return snapshot

    def _missing_keys(self) -> Iterator[str]:
        """Name each key that a pod needs to start and that the new Secrets lack."""
        required = {(secret.kind, secret.name) for secret in self._fix.carry_over.secrets}
        for resource in self._upgraded.objects:
            for use in references.of(resource):
                if (use.kind, use.name) in required and not use.optional:
                    data = self._upgraded.data_of(use.kind, use.name, resource.namespace or self._release.namespace)
                    if data is None or (use.key and use.key not in data):
                        yield words.lacks(resource.label, use.kind, use.name, use.key)


def _without_ttl(objects: Sequence[Resource]) -> set[str]:
    return {job.label for job in objects if dig(job.body, "spec", "ttlSecondsAfterFinished") is None}


def _contents(objects: Sequence[Resource]) -> dict[tuple[str, str], Any]:
    """Pick the parts that a write would change. Helm makes each hook anew, so of those only stored data counts."""
    contents = {}
    for resource in objects:
        body = {key: value for key, value in resource.body.items() if key not in ("metadata", "status")}
        if not resource.hooks:
            body["metadata"] = {key: dig(resource.body, "metadata", key) for key in ("uid", "labels", "annotations")}
        if not resource.hooks or resource.kind in ("Secret", "ConfigMap"):
            contents[resource.label, resource.namespace] = body
    return contents
