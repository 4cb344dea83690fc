"""The repository on which fixtures/baseline-COMMIT.json were written, with `check --write-baseline` of that commit.

It has a release for each way in which a reader can leave one checked in part. Do not change it.
"""

import json

from tests.ci.support import commit, git, unstable
from tests.harness.run import write

URL = "https://git.example/team/gitops.git"
ENCRYPTED_SWITCH = "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:bool]"
TERRAFORM = """
resource "helm_release" "planned" {
  name       = "planned"
  chart      = "../charts/web"
  values     = [yamlencode({ a = [%s] }), file("gone/values.yaml")]
  postrender = { binary_path = "cat" }
}
resource "helm_release" "described" {
  name   = "described"
  chart  = "../charts/web"
  values = [file("gone/values.yaml")]
}
""" % ", ".join(f"aws_vpc.{name}.id" for name in "abcdefg")  # noqa: UP031
NO_FOLDER = {"git": {"repoURL": URL, "directories": [{"path": "gone/*"}]}}
HELMFILE = {
    "name": "layered",
    "chart": "../charts/web",
    "secrets": ["gone.yaml"],
    "values": [{"a": "ref+echo://a"}],
    "postRenderer": "cat",
}


def resource(api_version, kind, name, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "apps"}, "spec": spec}


def argo_spec(**source):
    return {"destination": {"namespace": "apps"}, "source": {"repoURL": URL, "path": "charts/web", **source}}


def application(name, **source):
    return resource("argoproj.io/v1alpha1", "Application", name, **argo_spec(**source))


def application_set(name, generator):
    template = {"metadata": {"name": name}, "spec": argo_spec()}
    generators = [{"list": {"elements": [{}]}}, generator]
    return resource("argoproj.io/v1alpha1", "ApplicationSet", name, generators=generators, template=template)


def helm_release(name, chart=(), **spec):
    source = {"chart": "./charts/web", "sourceRef": {"kind": "GitRepository", "name": "own"}, **dict(chart)}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, chart={"spec": source}, **spec)


def kustomization(name, post_build):
    spec = {"path": f"./{name}", "sourceRef": {"kind": "GitRepository", "name": "own"}, "postBuild": post_build}
    return resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, **spec)


DOCUMENTS = {
    "argo/apps.yaml": [
        application("files", helm={"valueFiles": ["env/prod/gone.yaml"]}),
        application("parameters", helm={"fileParameters": [{"name": "a", "path": "env/gone.txt"}]}),
        application("plugin", helm={}, plugin={}),
        application("elsewhere", repoURL="https://git.example/others/charts.git"),
    ],
    "argo/sets.yaml": [
        application_set("pulls", {"pullRequest": {"github": {}}}),
        application_set("clusters", {"clusters": {}}),
        application_set(
            "folders", {"merge": {"mergeKeys": ["a"], "generators": [{"list": {"elements": [{"a": "b"}]}}, NO_FOLDER]}}
        ),
    ],
    "flux/releases.yaml": [
        resource("source.toolkit.fluxcd.io/v1", "GitRepository", "own", url=URL),
        helm_release("from", valuesFrom=[{"kind": "Secret", "name": "gone"}]),
        helm_release("listed", chart={"valuesFiles": ["charts/web/gone.yaml"]}),
        kustomization("variables", {"substituteFrom": [{"kind": "ConfigMap", "name": "gone"}]}),
        kustomization("malformed", {"substitute": {"a": "b"}}),
    ],
    "flux/encrypted.yaml": [helm_release("switch", values={"tls": {"enabled": ENCRYPTED_SWITCH}}) | {"sops": {"a": 1}}],
    "variables/release.yaml": [helm_release("variables", values={"host": "${DOMAIN}"})],
    "malformed/release.yaml": [helm_release("malformed", values={"host": "${a"})],
    "overlay/release.yaml": [helm_release("overlaid")],
    "overlay/mine.yaml": [{"apiVersion": "example.com/v1", "kind": "Mine", "metadata": {"name": "mine"}}],
    "overlay/kustomization.yaml": [
        {
            "resources": ["release.yaml"],
            "components": ["https://git.example/team/parts//tls"],
            "patches": [{"path": "https://git.example/team/patch.yaml"}],
            "transformers": ["mine.yaml"],
        }
    ],
    "operator/watches.yaml": [
        [{"group": "example.com", "kind": "Web", "chart": "../charts/web", "overrideValues": {"a": "$NOT_SET_HERE"}}]
    ],
    "bundle/fleet.yaml": [
        {
            "yaml": {"overlays": ["one"]},
            "helm": {
                "chart": "../charts/web",
                "values": dict.fromkeys("abcdefg", "${ .ClusterName }"),
                "valuesFrom": [{"secretKeyRef": {"name": "gone"}}],
            },
        }
    ],
}


def lay_out(folder):
    unstable(folder / "charts/web")
    documents = {name: "\n---\n".join(json.dumps(each, indent=1) for each in all) for name, all in DOCUMENTS.items()}
    helmfile = "releases:\n- " + json.dumps(HELMFILE)
    write(folder, {**documents, "terraform/main.tf": TERRAFORM, "layers/helmfile.yaml": helmfile})
    commit(folder)
    git(folder, "remote", "add", "origin", URL)
    return folder
