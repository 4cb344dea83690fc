"""Releases: what to render, where it came from, and what a reader could not make a release of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from helmidem.model.findings import Verdict
from helmidem.model.gap import Gap

ValuePath = tuple[str, ...]
Comparison = Literal["nothing", "objects", "text"]
ApplyMethod = Literal[
    "kubectl",  # Argo CD's, which its sync options refine
    "helm-cli",  # the user's own Helm: client-side with Helm 3, server-side with Helm 4
    "client-side",  # Helm 3, or Helm 4 with server-side apply turned off
    "server-side",  # Helm 4, which a conflict with another manager stops
    "forced-server-side",  # Helm 4, forcing conflicts
    "reconciling-patch",  # client-side, and the live objects are patched back between upgrades
]

DEFAULT_RELEASE = "release-name"
DEFAULT_NAMESPACE = "default"


class ValueInput(NamedTuple):
    """One of Helm's values flags. For `--values`, `argument` names the file and `content` holds it."""

    flag: str
    argument: str
    content: bytes | None = None


class Remote(NamedTuple):
    """A chart for `helm pull`: `oci://…`, `repo/name`, or a name with its `repo` URL."""

    reference: str
    repo: str | None = None
    version: str | None = None
    plain_http: bool = False


@dataclass(frozen=True, kw_only=True)
class RenderSpec:
    """What to render: a chart with its values, name, namespace and capabilities."""

    chart: str  # as reports show it
    path: str | None = None  # the folder or archive; None while it is remote or was not found
    remote: Remote | None = field(default=None, repr=False)  # its URL may hold a login
    # What was read at a git tag or commit: its path in the working tree, with the path of that revision's copy.
    pinned: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    name: str = DEFAULT_RELEASE
    namespace: str = DEFAULT_NAMESPACE
    values: tuple[ValueInput, ...] = field(default=(), repr=False)
    chart_values: bytes | None = field(default=None, repr=False)  # stands in place of the chart's values.yaml
    left_out: tuple[str, ...] = ()  # the files in the chart's folder that its deployer never gets
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()
    hook_flags: tuple[str, ...] = ()  # "--no-hooks" or "--skip-tests", if its deployer renders with them
    skips_schema: bool = False  # the values are not validated
    # Given Helm's output, it returns what is deployed, with each object's "# Source:" comment kept.
    post_renderer: Callable[[str], str] | None = field(default=None, repr=False)
    # They come after it, and each only takes out objects that are never deployed.
    object_filters: tuple[Callable[[str], str], ...] = field(default=(), repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)  # texts among the values that no report may hold
    # The files of the chart and of each subchart, once they are loaded. They tell `redact` what is secret.
    chart_files: tuple[Mapping[str, bytes], ...] = field(default=(), repr=False, compare=False)

    def on_disk(self, path: str) -> str:
        """Where to read one of its files: at the path itself, unless that file is pinned to a revision."""
        for name, copy in self.pinned:
            if PurePath(path).is_relative_to(name):
                return str(copy / PurePath(path).relative_to(name))
        return path

    def is_pinned(self, path: str | None) -> bool:
        """Whether the chart or file was read at a git tag or commit, and not from the working tree."""
        return path is not None and self.on_disk(path) != path

    def post_rendered(self, output: str) -> str:
        for step in filter(None, (self.post_renderer, *self.object_filters)):
            output = step(output)
        return output


class Origin(NamedTuple):
    """The deployer's file that a release was read from."""

    file: str
    line: int
    kind: str
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    respects_ignore_differences: bool = False
    rule_lines: tuple[int, ...] = ()  # of each of `ignore_differences`
    global_ignore_differences: tuple[Mapping[str, Any], ...] = ()  # from argocd-cm
    shares_rules: bool = False  # the rules also serve other sources or Applications
    is_generated: bool = False  # by an ApplicationSet or a parent chart, whose template its file is
    own_place: str = ""  # if its file serves other releases too: where a fix belongs instead, as "in FILE"


class DeployerSettings(NamedTuple):
    """What a deployer's file says about how its release is compared and applied."""

    sync_options: frozenset[str] = frozenset()  # Argo CD's, as written: "ServerSideApply=true"
    compare_options: frozenset[str] = frozenset()  # from the Application's annotation: "ServerSideDiff=true"
    disabled_hooks: frozenset[str] = frozenset()  # "install" and "upgrade": the actions that run no hook
    drift_detection: Mapping[str, Any] | None = None  # a HelmRelease's `spec.driftDetection`
    compare_patches: tuple[Any, ...] = ()  # a Fleet bundle's `diff.comparePatches`
    crds_on_upgrade: bool | None = None  # whether crds/ is applied again; None: as the deployer does by default
    compares_with_lookup: bool | None = None  # whether `lookup` works in the compared render; None: by default
    takes_post_renderers: bool = False  # its file has a place for kustomize patches over Helm's output
    post_renders_hooks: bool = False  # those patches reach the hooks too
    versions_by_commit: bool = False  # it adds the commit of its source to the chart's version
    # The rest changes this deployer's row in checks/deployers.py, and no other that `--deployer` names.
    deployer: str = ""  # ReleaseBuilder fills it in
    applies_with: ApplyMethod | None = None
    compares: Comparison | None = None
    compares_hooks: bool | None = None
    on_difference: Verdict | None = None
    renders_twice: bool = False  # for a plan and again for its apply, which fails unless it gets the same
    replaces_objects: bool = False  # Helm's --force: an upgrade replaces each object, and does not patch it
    resolves_hosts: bool | None = None


class ValuesTarget(NamedTuple):
    """The place in the user's own files where a release's values are edited."""

    file: str
    line: int = 1  # a line of the YAML document that holds them
    at: tuple[str | int, ...] = ()  # the keys and list indexes that lead to them in that document
    form: Literal["map", "text"] = "map"  # "text": YAML inside a string, as an Application's `values`
    refusal: str | None = None  # why no edit may be made there, and where it belongs: it is generated, say


@dataclass(frozen=True, kw_only=True)
class Release(RenderSpec):
    """What to render, with who deploys it and where it was read from."""

    deployers: tuple[str, ...] = ()  # empty: all of them
    deployer_settings: DeployerSettings = DeployerSettings()  # noqa: RUF009 (it cannot change)
    cluster: str = ""  # where it is deployed, if its deployer's file names another cluster than its own
    kubectl: str | None = None  # if it was read from a cluster: the shell text that calls kubectl on that cluster
    variant: str | None = None  # tells apart releases of one chart, such as "ci/ha-values.yaml"
    name_is_given: bool = False  # by --release
    is_ci_variant: bool = False  # its values are one of the chart's ci/*-values.yaml
    origin: Origin | None = None
    inline_values_at: ValuePath = ()  # the keys of the inline values in its deployer's file, such as ("spec", "values")
    values_target: ValuesTarget | None = None
    read_from: tuple[str, ...] = ()  # the files, besides the chart's, that it was put together from
    lists_its_files: bool = True  # else it may have read others than `read_from`, as a helmfile may
    is_followed: bool = False  # the Applications and HelmReleases in its render are releases of the same run
    unresolved: tuple[Gap, ...] = ()  # inputs that could not be read: it is checked, but cannot pass
    moving_values: tuple[str, ...] = ()  # dotted paths of values that the deployer computes anew on each run
    notes: tuple[str, ...] = ()

    @property
    def has_made_up_name(self) -> bool:
        """Whether nobody has said what the release is called."""
        return self.name == DEFAULT_RELEASE and not (self.name_is_given or self.origin or self.kubectl)


class Unreadable(NamedTuple):
    """A release that should be checked and cannot be rendered at all. It always fails the run."""

    release: Release  # as much of it as could be read
    reason: str


class PassedOver(NamedTuple):
    """Something that deploys a chart, or may, and that helmidem does not check."""

    file: str
    line: int
    gap: Gap
    deploys: bool  # True: it does deploy a chart, and fails the run. False: it only may, and fails a strict run
    accepted: str | None = None  # why it fails nothing
    release: tuple[str, str] | None = None  # the name and namespace, if it stands for one release


ToCheck = Release | Unreadable
Found = Release | Unreadable | PassedOver


def release_in(found: ToCheck) -> Release:
    """The release, or as much of it as could be read."""
    return found.release if isinstance(found, Unreadable) else found


def with_changes(found: ToCheck, **fields: Any) -> ToCheck:
    """A copy with these fields of the release replaced. An unreadable one stays unreadable."""
    release = replace(release_in(found), **fields)
    return found._replace(release=release) if isinstance(found, Unreadable) else release
