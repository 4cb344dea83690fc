"""A fault of one rendered object, before it is judged for any deployer."""

from collections.abc import Mapping
from typing import NamedTuple

from helmidem.checks.cluster.effects import Effects
from helmidem.manifests.render import Resource


class Drop(NamedTuple):
    """The fields are better left out."""

    while_there_is: Resource | None = None  # only as long as the chart renders this object too


class Add(NamedTuple):
    """The missing fields are better written out, with these values."""

    values: Mapping[str, object]


class MoveField(NamedTuple):
    """The field belongs at another pointer."""

    to: str


class DropEntry(NamedTuple):
    """The list's entry that holds the field repeats an earlier one in full."""

    pointer: str


class MakeHook(NamedTuple):
    """The object is better made a hook."""

    for_helm: bool  # else for Argo CD alone

    @property
    def annotations(self) -> dict[str, str]:
        """The annotations that make the object a hook.

        Argo CD's runs beside the other objects, as the Job did, so pods that wait for it still start.
        """
        for_argo_cd = {"argocd.argoproj.io/hook": "Sync"}
        return {"helm.sh/hook": "post-install,post-upgrade", **for_argo_cd} if self.for_helm else for_argo_cd


Mend = Drop | Add | MoveField | DropEntry | MakeHook


class Fault(NamedTuple):
    """Fields of one map, or a whole object, that keep a deployment from settling."""

    rule: str
    effects: Effects
    resource: Resource
    pointers: tuple[str, ...]  # where the server adds a field, it is missing from the object
    detail: str
    mend: Mend | None = None  # None: it takes a decision
    is_whole_object: bool = False  # the object comes or goes, so no rule about a field helps
    unless_optional: bool = False  # no fault if it is blank only because the user gave no value for it

    @property
    def pointer(self) -> str:
        return self.pointers[0]
