"""The sentence that says why something was not checked."""

from helmidem.model.gap import Gap, GapKind
from helmidem.support.wording import some_of

_NO_SUBCHARTS = "Helm stores no subcharts ({detail}). Name the whole chart with --chart"
_HIDDEN = "in a hidden folder, which is not searched; name it, or exclude it"
_NOT_READ = "is not read; check its chart with the same values, or exclude the file"

SENTENCES: dict[GapKind, str] = {
    "unread-values": "{subject}: {detail}",
    "unknown-values": "a part of its values {detail}",
    "per-cluster-values": "each cluster has its own {subject}; try one cluster's with -f",
    "encrypted-switch": "{detail}: the switch {subject} is encrypted, and was taken as true",
    "unset-variable": "the variable {subject} is not substituted: {detail} cannot be read",
    "not-applied": "its {subject} setting is not applied",
    "post-build": "the postBuild of Kustomization {subject} is not applied: {detail}",
    "remote-part": "the remote {subject} is not applied",
    "broken-overlay": "its overlay is not applied in full: {detail}",
    "transformer": "the transformer {subject} of {detail} is not run",
    "generator": (
        "the parameters of its {subject} generator are not in the repository; check an Application that it generated"
    ),
    "other-repository": (
        "{subject} is not a remote of this checkout, whose files were used in its place; "
        "clone it and name its folder too"
    ),
    "no-custom-resource": "no {subject} that it watches is among the files given, so its spec is taken as empty",
    "unread-templates": "Helm rendered {subject}, which helmidem did not find in the chart",
    "untraced-calls": (
        "the effect of {subject}: the chart stops rendering when helmidem replaces its random and time-based "
        "calls{detail}. Please report this, with the output of -v"
    ),
    "unforced-test": (
        "a random or time-based result reaches {names[1]} at {names[0]}:{detail}, and helmidem cannot try all that may "
        "come of it; take that result from a value"
    ),
    "unrepeated-difference": (
        "{subject} differed in one render and in no other; please report this, with the output of -v"
    ),
    "assembled-template": (
        "tpl evaluates text that calls {subject} and that is put together while rendering; write the call out"
    ),
    "unreached-calls": "--explore found no values that reach {detail}; pass such values, or leave out --strict",
    "unreadable": "{subject}: {detail}",
    "not-compared": "the change to {subject}, which differs between renders for no known reason",
    "other-deployer": "{subject} " + _NOT_READ,
    "kustomize-chart": "its {subject} entry is not checked: {detail}",
    "kustomize-generator": "the generator {subject} is not run; if it deploys a chart, check that chart",
    "remote-base": "the remote base {subject} is not downloaded; if it deploys a chart, keep a copy here",
    "remote-kustomization": (
        "Kustomization {subject} applies {detail}, which is not in the local checkout; "
        "if that holds a HelmRelease, get a copy and name its folder too"
    ),
    "remote-modules": "{subject} may install charts, and must be downloaded; {detail}",
    "unread-source": "Application {subject} may deploy a chart: {detail}",
    "not-followed": "what it deploys is not followed: {detail}",
    "unread-child": "{subject} is not checked: {detail}",
    "hidden": "it may deploy a chart, " + _HIDDEN,
    "cluster": "the {subject}: {detail}",
}

# Where one subject needs other words than the rest of its kind.
_FOR_A_SUBJECT: dict[tuple[GapKind, str], str] = {
    ("not-applied", "plugin"): "a config management plugin renders this source",
    ("not-applied", "postrender"): "its postrender program is not run",
    ("not-applied", "set_wo"): (
        "the provider leaves its set_wo out of each upgrade that does not raise set_wo_revision; "
        "use set_sensitive, or set reuse_values"
    ),
    ("not-applied", "ref+"): "the ref+ references in its values are not looked up",
    ("not-applied", "secrets"): "{detail}",
    ("not-applied", "yaml.overlays"): "its yaml.overlays are not applied",
    ("generator", "clusters"): "its clusters generator lacks clusters: {detail}",
    ("generator", "git"): "its git generator matches nothing in the local checkout",
    ("untraced-calls", ""): SENTENCES["untraced-calls"].replace("{subject}", "its upgrades"),
    ("unreadable", ""): "{detail}",
    (
        "other-deployer",
        "unknown",
    ): "it names a chart, for a tool that is not read; check that chart with the same values",
    ("other-deployer", "nested"): (
        "it holds an Application or a HelmRelease in a template or inside another object; check its output"
    ),
    ("kustomize-chart", "helmChartInflationGenerator"): "{subject} is deprecated and not read; write it as helmCharts",
    ("not-followed", "limit"): "what it deploys is not followed, past the limit of {detail}",
    ("not-followed", "render"): "{detail}",
    ("hidden", "chart"): "a chart " + _HIDDEN,
    ("cluster", "whole-chart"): "the chart: " + _NO_SUBCHARTS,
    ("cluster", "subcharts"): "the subcharts: " + _NO_SUBCHARTS,
    ("cluster", "stored-chart"): "the chart, which does not render without the cluster: {detail}",
    ("cluster", "source"): "the chart, and so whether its renders differ: {detail}",
    ("cluster", "deployed-chart"): "the deployed chart: {detail} renders none of the Application's objects",
    ("cluster", "objects"): "the objects, which are in the cluster {detail}. Name it with --destination-context",
    ("cluster", "unread-objects"): "{detail}",
    ("cluster", "watch"): "the watch of {detail}",
    ("cluster", "comparison"): "Argo CD's own comparison: {detail}",
    ("cluster", "no-chart"): "none of its sources is a Helm chart; `helmidem live` takes it by name",
}

_OTHER_DEPLOYERS = {
    "k3s": "a HelmChart of k3s or RKE2",
    "crossplane": "a Crossplane Release",
    "cluster-api": "a Cluster API HelmChartProxy",
    "flux-1": "a HelmRelease of Flux 1",
    "sveltos": "a Sveltos profile",
    "kapp-controller": "a kapp-controller template",
    "k0s": "a chart of k0s",
    "kubevela": "a KubeVela component",
    "skaffold": "a Skaffold release",
    "garden": "a Garden action",
    "devspace": "a DevSpace deployment",
    "helmwave": "a helmwave release",
    "helmsman": "a Helmsman app",
    "like-helmsman": "what looks like a Helmsman app",
    "kluctl": "a Kluctl chart",
    "kapitan": "a Kapitan input",
    "zarf": "a Zarf chart",
    "tanka": "a chart that Tanka vendors",
    "ansible": "an Ansible task",
    "pulumi": "a Pulumi program, which may deploy charts,",
    "terragrunt": "a Terragrunt unit that names Helm",
    "tilt": "a Tiltfile's chart",
    "jsonnet": "a chart in Jsonnet or CUE",
    "helm-command": "a Helm command",
}


def gap_in_words(gap: Gap) -> str:
    subject = some_of(list(gap.names), 8) if gap.kind == "remote-modules" else some_of(list(gap.names))
    sentence = _FOR_A_SUBJECT.get((gap.kind, subject), SENTENCES[gap.kind])
    if gap.kind == "other-deployer":
        subject = _OTHER_DEPLOYERS.get(subject, subject)
    return sentence.format(subject=subject, names=gap.names, detail=gap.detail)
