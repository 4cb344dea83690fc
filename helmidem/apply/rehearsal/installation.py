"""One release on the throwaway server: Helm's actions on it, the user's script, and what is stored."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from helmidem.apply.rehearsal.jobs import finishing_jobs
from helmidem.apply.rehearsal.server import CONTEXT, Server, program
from helmidem.chart.pack import pack
from helmidem.chart.tree import Chart
from helmidem.manifests.render import Render, Resource
from helmidem.model.release import Release
from helmidem.tools.helm import Helm, values_flags

_LEAST_SECONDS = 300  # an install takes longer than the render that --timeout is meant for


class Installation:
    """Runs Helm and kubectl so that they can reach the throwaway server alone."""

    def __init__(self, server: Server, helm: Helm, release: Release) -> None:
        self._server = server
        self._helm = helm
        self._release = release
        self._folder = helm.new_folder()
        self._seconds = max(helm.runner.timeout, _LEAST_SECONDS)
        # Flags, and not only variables: a program on PATH may be a wrapper that names a kubeconfig of its own.
        self._helm_flags = [f"--kubeconfig={server.kubeconfig}", f"--kube-context={CONTEXT}"]
        self._environment = {
            **{name: "" for name in os.environ if name.startswith(("HELM_KUBE", "KUBERNETES_", "BASH_ENV"))},
            "KUBECONFIG": str(server.kubeconfig),
            "KUBECACHEDIR": str(self._folder / "cache"),
            "KUBERC": "off",
            "HELM_DRIVER": "secret",
        }

    def install(self, chart: Chart, release: Release) -> None:
        self._deploy("install", chart, release)

    def upgrade(self, chart: Chart, release: Release) -> None:
        self._deploy("upgrade", chart, release, "--reset-values")

    def run_script(self, script: str, variables: Mapping[str, str]) -> None:
        programs = self._folder / "bin"
        programs.mkdir(exist_ok=True)
        kubectl = [program("kubectl"), f"--kubeconfig={self._server.kubeconfig}", f"--context={CONTEXT}"]
        for name, command in {"kubectl": kubectl, "helm": [self._helm.program, *self._helm_flags]}.items():
            (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (programs / name).chmod(0o700)
        (self._folder / "carry-over.sh").write_text(script)
        path = os.pathsep.join([str(programs), *os.get_exec_path()])
        environment = {**variables, **self._environment, "PATH": path}
        self._helm.runner.run(["bash", "carry-over.sh"], env=environment, cwd=self._folder, timeout=self._seconds)

    def stored(self) -> list[Resource]:
        """Fetch the last revision's objects and hooks, as far as the server holds them."""
        texts = [self._run_helm("get", part, "--", self._release.name) for part in ("manifest", "hooks")]
        rendered = Render("\n---\n".join(texts)).resources(definitions=True)
        return [Resource(body) for resource in rendered if (body := self.live(resource.body))]

    def live(self, body: dict[str, Any]) -> Any:
        return self._server.api.live(body, self._release.namespace)

    def _deploy(self, action: str, chart: Chart, release: Release, *flags: str) -> None:
        folder = self._helm.new_folder()
        (folder / "chart.tgz").write_bytes(pack(chart))
        given = values_flags(release.values, folder)
        with finishing_jobs(self._server.api):
            self._run_helm(action, *flags, *given, "--", release.name, str(folder / "chart.tgz"))

    def _run_helm(self, action: str, *arguments: str) -> str:
        flags = [*self._helm_flags, f"--namespace={self._release.namespace}"]
        return self._helm.run(
            action, *flags, *arguments, env=self._environment, timeout=self._seconds, about="on the throwaway server"
        )
