"""A rehearsal's steps, in words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from helmidem.manifests.render import Resource
from helmidem.model.fix import Rehearsal
from helmidem.model.release import Release
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.support.wording import counted, joined, some_of

INSTALL = "install the release as it is"
SCRIPT = "run the carry-over script"
UPGRADE = "upgrade with the fix"
CREDENTIALS = "each credential kept its value"
UPGRADE_AGAIN = "upgrade again"
NOTHING_WRITTEN = "the last upgrade wrote nothing"
NEW_IMAGE = "upgrade to a new image"
LEFT_OUT = "left out"


@dataclass
class LeftOut:
    """How the throwaway server differed from a real cluster."""

    kubernetes: str
    kinds: list[str] = field(default_factory=list)  # defined without a schema or a controller
    made_up: list[str] = field(default_factory=list)  # Secrets and keys that the user would bring
    settings: list[SettingPath] = field(default_factory=list)  # given the value that the install generated
    jobs: list[str] = field(default_factory=list)
    webhooks: list[str] = field(default_factory=list)

    def note_objects(self, resources: Iterable[Resource]) -> None:
        for resource in resources:
            if resource.kind in ("Job", "Pod"):
                self.jobs.append(resource.label)
            elif "webhooks" in resource.body:
                self.webhooks.append(resource.name)


def left_out(gaps: LeftOut, release: Release) -> str:
    parts = [f"no pod ran on this Kubernetes {gaps.kubernetes}"]
    if gaps.jobs:
        parts.append(f"marked as done: {_some(gaps.jobs)}")
    if gaps.webhooks:
        parts.append(f"webhooks not called: {_some(gaps.webhooks)}")
    if gaps.kinds:
        parts.append(f"stored without a schema or a controller: {_some(gaps.kinds)}")
    if any(kind.endswith(".cert-manager.io") for kind in gaps.kinds):
        parts.append("cert-manager did not run, so no certificate was issued")
    if gaps.made_up:
        parts.append(f"made up, since the release has no value for it: {_some(gaps.made_up)}")
    if gaps.settings:
        parts.append(f"given the value that this install generated: {_some(map(setting_name, gaps.settings))}")
    if release.post_renderer:
        parts.append("the post-renderer was not applied")
    if release.origin:
        parts.append(f"Helm deployed it, in place of what reads the {release.origin.kind}")
    return "; ".join(parts)


def credentials(kept: Sequence[str], salted: Sequence[str]) -> str:
    detail = counted(len(kept), "credential") if kept else "there is none to keep"
    return f"{detail}; hashed with a new salt: {joined(salted)}" if salted else detail


def new_images(count: int, deleted: Sequence[str]) -> str:
    detail = counted(count, "image") if count else "no image could be changed"
    return f"{detail}; deleted first, as it must be without the fix too: {_some(deleted)}" if deleted else detail


def written(labels: Sequence[str]) -> str:
    return f"it wrote {some_of(labels)}"


def lacks(user: str, kind: str, name: str, key: str | None) -> str:
    return f"{user} needs {f'the key {key} in ' if key else ''}{kind}/{name}, which the script did not make"


def rehearsal_lines(rehearsal: Rehearsal) -> Iterator[str]:
    yield f"the rehearsal {'passed' if rehearsal.passed else 'failed'}:"
    for step in rehearsal.steps:
        mark = "" if step.name == LEFT_OUT else "ok" if step.passed else "FAILED"
        yield f"  {mark:<6} {step.name}" + (f": {step.detail}" if step.detail else "")


def _some(names: Iterable[str]) -> str:
    return some_of(sorted(set(names)))
