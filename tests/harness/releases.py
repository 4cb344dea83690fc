"""Releases in the test cluster, and `helmidem live` on them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.harness.apiserver import Cluster
from tests.harness.programs import program
from tests.harness.run import chart, helmidem

WEB = {
    "values.yaml": "replicas: 2\nimage: registry.example/web:1\nannotations:\n  example.com/pool: blue\n",
    "templates/deployment.yaml": """
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
        spec:
          {{- with .Values.replicas }}
          replicas: {{ . }}
          {{- end }}
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              creationTimestamp: null
              labels: {app: web}
              annotations: {}
            spec:
              hostNetwork: false
              tolerations: []
              containers:
                - name: web
                  image: {{ .Values.image }}
                  imagePullPolicy: ""
                  env:
                    - {name: TOKEN, value: plain-text-token}
                    - {name: EMPTY, value: ""}
                  ports:
                    - containerPort: 80
                  resources:
                    requests: {cpu: 0.5, memory: 1024Mi}
                    limits: {cpu: 1, memory: 1.5Gi}
                  readinessProbe:
                    tcpSocket: {port: 80}
                    initialDelaySeconds: 0
                    timeoutSeconds: 0
        """,
    "templates/service.yaml": """
        apiVersion: v1
        kind: Service
        metadata:
          name: web
          annotations: {{ toJson .Values.annotations }}
        spec:
          type: LoadBalancer
          clusterIP: ""
          selector: {app: web}
          ports:
            - {port: 80, nodePort: null}
        """,
}
KEPT_PASSWORD = {
    "templates/secret.yaml": """
        {{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
        apiVersion: v1
        kind: Secret
        metadata:
          name: login
        data:
          password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
        """
}


@dataclass
class Site:
    """One namespace of the test cluster."""

    cluster: Cluster
    namespace: str
    folder: Path

    def chart(self, files, name="web"):
        return chart(self.folder / name, files)

    def helm(self, *arguments):
        return self.cluster.run(os.environ["HELM_BIN"], *arguments, "--namespace", self.namespace).stdout

    def deploy(self, path, *flags, name="web", times=1):
        for _ in range(times):
            self.helm("upgrade", "--install", name, path, *flags)

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.namespace, *arguments, **options).stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json"))

    def grant_reader(self, verbs, resources):
        self.kubectl("create", "role", "reader", f"--verb={verbs}", f"--resource={resources}")
        self.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")

    def run(self, *arguments, user="admin"):
        return helmidem("live", *arguments, "-n", self.namespace, "--kubeconfig", self.cluster.kubeconfig(user))

    def live(self, *arguments, status, user="admin"):
        """The report on the one release, from a run that must exit with `status`."""
        done = self.run(*arguments, "--format=json", user=user)
        assert done.returncode == status and done.stdout, done.stdout + done.stderr
        (release,) = json.loads(done.stdout)["releases"]
        return release


@pytest.fixture
def site(cluster, namespace, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(program('kubectl')).parent}{os.pathsep}{os.environ['PATH']}")
    return Site(cluster, namespace, tmp_path)


def rules(release):
    return [finding["rule"] for finding in release["findings"]]


def details(finding):
    return {field["pointer"]: field["detail"] for field in finding["fields"]}
