"""The only way to the cluster. Every request is a read, but for `dry_run`, which the server does not store."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from helmidem.chart.session import open_session
from helmidem.live.access.connection import ConnectionFlags, environment_for, find_kubectl, flags_for
from helmidem.manifests.render import Resource
from helmidem.model.options import RENDER_SECONDS, Options
from helmidem.model.release import DEFAULT_NAMESPACE
from helmidem.support.errors import HelmidemError, LimitError, ProgramError
from helmidem.support.logins import without_login
from helmidem.support.values import dig
from helmidem.tools.helm import Helm

_FIRST_ANSWER_SECONDS = 10.0
_AT_ONCE = 64  # watches only wait, and must all be open at the same time


class Forbidden(ProgramError):
    """The user lacks a permission; the message names it."""


class Kubectl:
    """kubectl, aimed at one cluster."""

    def __init__(self, helm: Helm, access: ConnectionFlags) -> None:
        self._runner = helm.runner
        self._access = access
        self._env = environment_for(access, helm)
        self._command = [find_kubectl(), *flags_for(access)]
        self._served: dict[str, list[dict[str, Any]]] = {}

    def _run(self, *arguments: str, given: Any = None, timeout: float | None = None) -> str:
        stdin = b"" if given is None else json.dumps(given).encode()
        try:
            return self._runner.run([*self._command, *arguments], stdin=stdin, env=self._env, timeout=timeout)
        except ProgramError as error:
            reason = _reason(str(error))
            raise (Forbidden if re.search(r'User ".*" cannot ', reason) else ProgramError)(reason) from None

    def get(self, *arguments: str, given: Any = None, timeout: float | None = None) -> str:
        return self._run("get", *arguments, given=given, timeout=timeout)

    def objects(self, *arguments: str, given: Any = None) -> list[Resource]:
        found = _parsed(self.get("--output=json", "--show-managed-fields", *arguments, given=given) or "{}")
        listed = found["items"] if found.get("kind") == "List" else [found]
        return [Resource(body) for body in listed if body]

    def dry_run(self, live: Resource, patch: dict[str, Any]) -> Resource:
        """What the cluster would store after this JSON merge patch."""
        version = str(live.body["apiVersion"]).rpartition("/")[2]
        flags = ["--dry-run=server", "--type=merge", "--patch-file=/dev/stdin", "--output=json"]
        target = [f"--namespace={live.namespace}", "--", f"{live.kind}.{version}.{live.group}", live.name]
        return Resource(_parsed(self._run("patch", *flags, *target, given=patch)))

    def plural(self, live: Resource) -> str:
        """The name of its kind in paths and in rules."""
        root = api_root(live)
        if root not in self._served:
            self._served[root] = _parsed(self.get(f"--raw={root}")).get("resources") or []
        for served in self._served[root]:
            if served["kind"] == live.kind and "/" not in served["name"]:
                return str(served["name"])
        raise ProgramError(f"the cluster no longer serves {live.kind}")

    @cached_property
    def _context(self) -> dict[str, Any]:
        try:
            return _parsed(self._run("config", "view", "--minify", "--output=json"))
        except ProgramError as error:
            if "current-context must exist" not in str(error):
                raise HelmidemError(f"cannot use the kubeconfig: {error}") from None
        if not (os.environ.get("HELM_KUBEAPISERVER") or os.environ.get("KUBERNETES_SERVICE_HOST")):
            raise HelmidemError(
                "no cluster: there is no kubeconfig with a current context. Name one with --kubeconfig or "
                "--kube-context; without a cluster, `helmidem diff` compares two saved manifests"
            )
        return {}

    @cached_property
    def namespace(self) -> str:
        (context,) = self._context.get("contexts") or [{}]
        chosen = self._access.namespace or os.environ.get("HELM_NAMESPACE") or dig(context, "context", "namespace")
        return str(chosen or DEFAULT_NAMESPACE)

    @property
    def names_a_namespace(self) -> bool:
        return bool(self._access.namespace)

    @property
    def as_typed(self) -> str:
        """The start of a kubectl command for the user, with the flags that make it reach this cluster."""
        return shlex.join(["kubectl", *self._aim(context_flag="--context", server_flag="--server")])

    def helm_as_typed(self, *arguments: str) -> str:
        """A Helm command for the user, which reaches this cluster too."""
        return shlex.join(
            ["helm", *arguments, *self._aim(context_flag="--kube-context", server_flag="--kube-apiserver")]
        )

    def _aim(self, *, context_flag: str, server_flag: str) -> list[str]:
        """The flags that name this cluster.

        Helm hands its flags to a plugin as variables, which the user's next command will not have.
        """
        inherited = os.environ.get("KUBECONFIG", "")
        flags = {
            "--kubeconfig": self._access.kubeconfig or ("" if os.pathsep in inherited else inherited),
            context_flag: self._context.get("current-context"),
            server_flag: without_login(os.environ.get("HELM_KUBEAPISERVER", "")),
        }
        return [f"{flag}={value}" for flag, value in flags.items() if value]

    @cached_property
    def server_version(self) -> str:
        """The cluster's version. It is the first request, so its error explains a cluster that is not there."""
        context = self._context.get("current-context")
        cluster = f"the cluster of context {context}" if context else "the cluster"
        chosen = self._runner.timeout
        seconds = _FIRST_ANSWER_SECONDS if chosen == RENDER_SECONDS else chosen
        try:
            return str(_parsed(self.get("--raw=/version", timeout=seconds)).get("gitVersion") or "")
        except Forbidden:
            return ""
        except LimitError:
            reason = f"no answer in {seconds:g} s. If it or its login needs longer, set --timeout"
        except ProgramError as error:
            reason = str(error)
        raise HelmidemError(f"cannot reach {cluster}: {reason}")

    @cached_property
    def api_versions(self) -> tuple[str, ...]:
        """What `.Capabilities.APIVersions` holds in this cluster, as far as it can be found out."""
        found = set()
        try:
            found.update(self._run("api-versions").split())
            for row in self._run("api-resources", "--no-headers").splitlines():
                *_, version, _is_namespaced, kind = row.split()
                found.add(f"{version}/{kind}")
        except ProgramError:  # one API server extension that is down fails the whole listing
            pass
        return tuple(sorted(found))

    def listable_kinds(self) -> list[str]:
        return self._run("api-resources", "--namespaced", "--verbs=list,patch", "--output=name").split()


def api_root(resource: Resource) -> str:
    return f"/{'apis' if resource.group else 'api'}/{resource.body['apiVersion']}"


@contextmanager
def connect(access: ConnectionFlags, options: Options) -> Iterator[Kubectl]:
    """Connect to the cluster for the length of the block. An error says why it does not answer."""
    with open_session(Options(helm=options.helm, timeout=options.timeout, jobs=_AT_ONCE)) as session:
        kubectl = Kubectl(session.helm, access)
        _ = kubectl.server_version
        yield kubectl


def _parsed(output: str) -> dict[str, Any]:
    try:
        parsed = json.loads(output)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise ProgramError("the answer is not that of a Kubernetes API server")
    return parsed


def _reason(complaints: str) -> str:
    """kubectl's error on one line, without its log lines, its warnings or a password in a URL."""
    lines = [line for line in complaints.splitlines() if not re.match(r"[EWI]\d{4} |Warning: ", line)]
    reason = re.sub(r"^(error: |Error from server( \(\w+\))?: )", "", " ".join(lines or complaints.splitlines()))
    return re.sub(r"//[^/\s]+@", "//", reason)[:1000]
