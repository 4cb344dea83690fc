"""Releases: what to render, where it came from, and what a reader could not make a release of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

ValuePath = tuple[str, ...]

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
    name: str = DEFAULT_RELEASE
    namespace: str = DEFAULT_NAMESPACE
    values: tuple[ValueInput, ...] = field(default=(), repr=False)
    chart_values: bytes | None = field(default=None, repr=False)  # stands in place of the chart's values.yaml
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()
    skips_schema: bool = False  # the values are not validated
    # Given Helm's output, it returns what is deployed, with each object's "# Source:" comment kept.
    post_renderer: Callable[[str], str] | None = field(default=None, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)  # texts among the values that no report may hold
    # The files of the chart and of each subchart, once they are loaded. They tell `redact` what is secret.
    chart_files: tuple[Mapping[str, bytes], ...] = field(default=(), repr=False, compare=False)

    def post_rendered(self, output: str) -> str:
        return self.post_renderer(output) if self.post_renderer else output


class Origin(NamedTuple):
    """The deployer's file that a release was read from."""

    file: str
    line: int
    kind: str
    values_at: ValuePath  # where a fix belongs in that file, such as ("spec", "values")
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    respects_ignore_differences: bool = False
    rule_lines: tuple[int, ...] = ()  # of each of `ignore_differences`
    shares_rules: bool = False  # the rules also serve other sources or Applications


class DeployerSettings(NamedTuple):
    """What a deployer's file says about how its release is compared and applied."""

    sync_options: frozenset[str] = frozenset()  # Argo CD's, as written: "ServerSideApply=true"
    compare_options: frozenset[str] = frozenset()  # from the Application's annotation: "ServerSideDiff=true"
    disabled_hooks: frozenset[str] = frozenset()  # "install" and "upgrade": the actions that run no hook
    drift_detection: Mapping[str, Any] | None = None  # a HelmRelease's `spec.driftDetection`
    crds_on_upgrade: bool | None = None  # whether crds/ is applied again; None: as the deployer does by default
    compares_with_lookup: bool | None = None  # whether `lookup` works in the compared render; None: by default
    takes_post_renderers: bool = False  # its file has a place for kustomize patches over Helm's output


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
    is_ci_variant: bool = False  # its values are one of the chart's ci/*-values.yaml
    origin: Origin | None = None
    values_target: ValuesTarget | None = None
    read_from: tuple[str, ...] = ()  # the files, besides the chart's, that it was put together from
    lists_its_files: bool = True  # else it may have read others than `read_from`, as a helmfile may
    is_followed: bool = False  # the Applications and HelmReleases in its render are releases of the same run
    unresolved: tuple[str, ...] = ()  # inputs that could not be read: it is checked, but cannot pass
    moving_values: tuple[str, ...] = ()  # dotted paths of values that the deployer computes anew on each run
    notes: tuple[str, ...] = ()
    error: str | None = None  # in a report, the reason of the `Unreadable` that it was part of


class Unreadable(NamedTuple):
    """A release that should be checked and cannot be rendered at all. It always fails the run."""

    release: Release  # as much of it as could be read
    reason: str


class PassedOver(NamedTuple):
    """Something that deploys a chart, or may, and that helmidem does not check. It fails a strict run."""

    file: str
    line: int
    reason: str


ToCheck = Release | Unreadable
Found = Release | Unreadable | PassedOver


def release_in(found: ToCheck) -> Release:
    """The release, or as much of it as could be read."""
    return found.release if isinstance(found, Unreadable) else found


def with_changes(found: ToCheck, **fields: Any) -> ToCheck:
    """`dataclasses.replace` for a release that may be unreadable, and then stays so."""
    release = replace(release_in(found), **fields)
    return found._replace(release=release) if isinstance(found, Unreadable) else release
