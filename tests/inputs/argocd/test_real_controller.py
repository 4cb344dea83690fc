"""ApplicationSets give the same Applications here as in Argo CD's own controller."""

import subprocess
from pathlib import Path

from helmidem.inputs.discover import find_releases
from helmidem.model.release import Unreadable, release_in
from helmidem.support import values
from tests.harness.gitops import save, session_at, thing
from tests.harness.run import write

FILES = {
    "apps/a/config.yaml": "{size: 1, db: {name: one}}",
    "apps/b/deep/config.yaml": "[{size: 2, db: {name: two}}]",
    "apps/.hidden/other.yaml": "size: 3",
}
LONG = "Feature/My_very.long--branch-name-that-goes-on-and-on-and-on-for-ever"


def listing(*elements, **more):
    return {"list": {"elements": list(elements), **more}}


def own_values(**helm):
    return {"spec": {"source": {"helm": helm}}}


def cases(url):
    """Each has a generator, what tells its Applications apart, the template's values, and more of the spec."""

    def git(**spec):
        return {"git": {"repoURL": url, "revision": "main", **spec}}

    def merge(key, *generators):
        return {"merge": {"mergeKeys": [key], "generators": list(generators)}}

    one, plain = listing({"id": "a", "map": {"k": "v"}, "empty": "", "number": 1000000}), {"goTemplate": False}
    missing = {"top": "{{ .no }}", "inner": "{{ .map.no }}", "default": '{{ .no | default "d" }}'}
    labels = {"field": "{{ .metadata.labels.no }}", "index": '{{ index .metadata.labels "no" }}'}
    local = {"clusters": {"selector": {"matchLabels": {"argocd.argoproj.io/secret-type": "cluster"}}}}
    strict, zero = ({"goTemplateOptions": [f"missingkey={option}"]} for option in ("error", "zero"))
    functions = {
        "slug": "{{ .text | slugify }}",
        "short": "{{ slugify 20 .text }}",
        "cut": "{{- cat .id .text | slugify 13 false | upper -}}",
        "inner": "{{ printf `%s}}` (slugify 5 .text) }}",
        "normal": "{{ normalize .text }}",
        "yaml": "{{ toYaml (fromYaml `b: [1]`) }}",
        "literal": "{{ `{{ .id | slugify }}` }}",
        "range": "{{ range $i, $e := list (dict `k` 1) }}{{ $e.k }}{{ $.id }}{{ end }}",
    }
    base = listing({"id": "a", "x": "1", "y": "1", "m": {"k": 1, "l": 1}}, {"id": "b", "x": "1", "m": {}})
    nested = [listing({"id": "a", "m": {"k": 1}}, {"id": "b", "m": {"k": 2}}), listing({"m": {"k": 2}})]
    files = [{"path": "apps/*/config.yaml"}]
    in_matrix = [listing({"id": "a", "m": {"k": 1}}), listing({"id": "b", "x": "{{ .id }}", "m": {"k": 2, "l": 2}})]
    patch = {"templatePatch": "spec: {source: {helm: {valuesObject: {m: {l: {{ .id }} }, list: [1], gone: null}}}}"}
    return {
        "functions": (listing({"id": "a", "text": LONG}), "{{ .id }}", functions, {}),
        "missing": (one, "{{ .id }}", {**missing, "deep": "{{ .no.deeper }}", "number": "{{ .number }}"}, {}),
        "zero": (one, "{{ .id }}", missing, zero),
        "strict": (one, "{{ .id }}", {"empty": "{{ .empty }}", "k": "{{ .map.k }}", "x": '{{ index . "no" }}'}, strict),
        "refused": (one, "{{ .id }}", {"inner": '{{ .map.no | default "d" }}'}, strict),
        "labels": (local, "{{ .name }}", labels, {}),
        "labels-zero": (local, "{{ .name }}", labels, zero),
        "nulls": (one, "{{ .id }}", {"null": None, "map": {"null": None, "{{ .id }}": 1}}, {}),
        "plain": (listing({"id": "a", "values": {"v": "1"}}), "{{id}}", {"v": "{{ values.v }}{{ no }}"}, plain),
        "own": (listing({"id": "a"}, template=own_values(valuesObject={"b": 2})), "{{ .id }}", {"a": 1}, {}),
        "patch": (one, "{{ .id }}", {"kept": 1, "gone": 1}, patch),
        "patch-of-a-map": (one, "{{ .id }}", {"m": {"k": 1}}, patch),
        "patch-of-a-list": (one, "{{ .id }}", {"list": [2]}, patch),
        "merge": (
            merge("id", base, listing({"id": "a", "x": "", "y": None, "m": {"k": 2}}, {"id": "c"})),
            "{{ .id }}",
            {"all": "{{ toJson . }}"},
            {},
        ),
        "merge-nested": (merge("m.k", *nested), "{{ .id }}", {}, {}),
        "matrix": ({"matrix": {"generators": in_matrix}}, "{{ .id }}", {"all": "{{ toJson . }}"}, {}),
        "folders": (git(directories=[{"path": "apps/**"}]), "{{ .path.basename }}", {"all": "{{ toJson . }}"}, {}),
        "braces": (git(directories=[{"path": "apps/{a,b}"}, {"path": "*/b"}]), "{{ .path.basename }}", {}, {}),
        "files": (git(files=files, values={"v": "{{ .size }}"}), "{{ .db.name }}", {"all": "{{ toJson . }}"}, {}),
        "files-plain": (git(files=files), "{{db.name}}", {"at": "{{path}} {{path[1]}} {{size}}"}, plain),
        "files-in-folder": (git(files=[{"path": "./apps/b"}]), "{{ .db.name }}", {}, {}),
    }


def application_set(url, name, generator, suffix, given, more):
    template = {
        "metadata": {"name": f"{name}-{suffix}", "annotations": {"argocd.argoproj.io/skip-reconcile": "true"}},
        "spec": {
            "project": "default",
            "destination": {"name": "local", "namespace": "apps"},
            "source": {"repoURL": url, "path": "charts/echo", "helm": {"valuesObject": given}},
        },
    }
    spec = {"goTemplate": True, "generators": [generator], "template": template, **more}
    spec["syncPolicy"] = {"preserveResourcesOnDeletion": True}
    return thing("argoproj.io/v1alpha1", "ApplicationSet", name, "argocd", spec=spec)


def test_the_same_applications_as_the_real_controller(argocd, echo):
    url = f"file://{Path.cwd()}"
    write(".", FILES)
    for command in ("init -b main", "add -A", "-c user.name=x -c user.email=x@example.com commit -m files"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    sets = [application_set(url, name, *case) for name, case in cases(url).items()]
    expected = {}
    for name, applications in argocd.generate(*sets).items():
        if applications is None:
            expected[name] = "refused"
        for app_name, app in (applications or {}).items():
            expected[app_name] = app["spec"]["source"]["helm"].get("valuesObject", {})

    cluster = thing("v1", "Secret", "local", stringData={"name": "local", "server": argocd.url})
    cluster["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"}
    save("sets.yaml", cluster, *sets)
    with session_at(["sets.yaml"]) as session:
        found = find_releases(["sets.yaml"], session).releases
    assert {
        release_in(item).name: "refused" if isinstance(item, Unreadable) else values.given(item.values)
        for item in found
    } == expected
    refused = {name for name, made in expected.items() if made == "refused"}
    assert refused == {"merge-nested", "patch-of-a-list", "patch-of-a-map", "refused"}
