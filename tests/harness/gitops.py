"""Writing deployers' files, and seeing what Helm is given for them."""

import json
import shutil
from types import SimpleNamespace

from helmidem.chart.pack import pack
from helmidem.chart.session import open_session
from helmidem.inputs.discover import find_releases
from helmidem.model.options import Options
from helmidem.model.release import Unreadable
from helmidem.support import yamlio
from helmidem.support.boundary import Boundary
from tests.harness.programs import CHARTS
from tests.harness.run import chart, write

GIT_URL = "https://git.example/team/gitops.git"
ECHO = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: echo}
    data:
      seen: {{ list .Release.Name .Release.Namespace .Values .Chart.Version .Capabilities.KubeVersion.Version
        | toJson | quote }}
"""


def echo_chart(folder, files=(), version="1.0.0"):
    """A chart that renders what it is given."""
    metadata = f"apiVersion: v2\nname: echo\nversion: {version}\n"
    return chart(folder, {"Chart.yaml": metadata, "templates/echo.yaml": ECHO, **dict(files)})


def mesh_chart(folder):
    return shutil.copytree(CHARTS / "mesh", folder)


def save(path, *documents):
    write(".", {path: "---\n".join(map(yamlio.dump, documents)).encode()})


def session_at(paths, **options):
    options = Options(**options)
    return open_session(options, boundary=Boundary.around(paths, trust=options.trust, untrusted=options.untrusted))


def deployed(*paths, **options):
    """The releases at the paths. Those of an echo chart have the `name`, `namespace` and `values` that it saw."""
    found = []
    with session_at(paths, **options) as session:
        for item in find_releases(paths, session).releases:
            seen = [None] * 5
            release, error = item if isinstance(item, Unreadable) else (item, None)
            if not error:
                output = yamlio.load(session.helm.template(release, pack(session.fetcher.chart_of(release))))
                seen = json.loads(output["data"]["seen"])
            names = ("name", "namespace", "values", "version", "kube_version")
            found.append(SimpleNamespace(release=release, error=error, **dict(zip(names, seen, strict=True))))
    return found


def thing(api_version, kind, name, namespace=None, **body):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def git_source(path="charts/echo", **helm):
    return {"repoURL": GIT_URL, "path": path} | ({"helm": helm} if helm else {})


def application(source=None, name="app", **spec):
    spec = {"destination": {"namespace": "apps"}, **({"source": source} if source else {}), **spec}
    return thing("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def flux_source(kind="GitRepository", name="source", namespace="apps", **spec):
    return thing("source.toolkit.fluxcd.io/v1", kind, name, namespace, spec={"url": GIT_URL, **spec})


def helm_release(name="app", namespace="apps", chart=(), **spec):
    chart = {"chart": "./charts/echo", "sourceRef": {"kind": "GitRepository", "name": "source"}, **dict(chart)}
    return thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, namespace, spec={"chart": {"spec": chart}, **spec})


def watch(chart="charts/echo", **more):
    return {"group": "mesh.example", "version": "v1", "kind": "MeshConfig", "chart": chart, **more}


def mesh_config(name="mine", **spec):
    return thing("mesh.example/v1", "MeshConfig", name, "mesh", spec=spec)


def checkout(folder, url):
    """As much of a clone as says where it came from."""
    write(folder, {".git/config": f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {url}\n'})
