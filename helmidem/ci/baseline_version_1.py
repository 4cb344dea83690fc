"""Turns a baseline of version 1, which holds a sentence for each gap, into version 2.

The sentences here are those that version 1 stored, without folders or line numbers. They never change.
"""

import re
from collections.abc import Iterator
from typing import Any

from helmidem.ci.baseline_entries import KnownGap

# A kind, and a pattern for the start of its sentence. Its group is the subject.
_WITH_ONE_NAME = (
    ("unread-values", r"((?:valueFiles|fileParameters|valuesFrom|valuesFiles|overrideValues) .*?): "),
    ("unset-variable", r"the variable (.*?) is not substituted: "),
    ("not-applied", r"its (\S+) (?:setting is not applied|are not applied|program is not run|are encrypted)"),
    ("not-applied", r"a config management (plugin) renders this source"),
    ("not-applied", r"the (ref\+) references in its values"),
    ("post-build", r"the postBuild of Kustomization (.*?) is not applied: "),
    ("remote-part", r"the remote (.*) is not applied"),
    ("transformer", r"the transformer (.*?) of .* is not run"),
    ("generator", r"the parameters of its (.*) generator are not in the repository"),
    ("generator", r"its (clusters|git) generator "),
    ("no-custom-resource", r"no (.*) that it watches is among the files given"),
    ("other-repository", r"(.*) is not a remote of this checkout"),
    ("encrypted-switch", r".*?: the switch (.*) is encrypted, and was taken as true"),
)
_WITH_A_LIST = (
    ("unknown-values", r"a part of its values depends on (.*); (?:after the apply, )?name the output of"),
    ("per-cluster-values", r"each cluster has its own (.*); try one cluster's with -f"),
    ("unread-templates", r"Helm rendered (.*), which helmidem did not find in the chart"),
    ("untraced-calls", r"the effect of (?:its upgrades|(.*?)): the chart stops rendering"),
)


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    """The same baseline in the form of version 2."""
    releases = [
        {
            **release,
            "approximate": "as_deployed" not in release,
            "gaps": [gap._asdict() for sentence in release.get("unresolved", ()) for gap in _gaps_in(sentence)],
        }
        for release in data["releases"]
    ]
    return {"version": 2, "releases": releases}


def _gaps_in(sentence: str) -> Iterator[KnownGap]:
    """A sentence that no release wrote has none, as it matched none in version 1."""
    for kind, pattern in _WITH_A_LIST:
        if found := re.match(pattern, sentence, re.S):
            yield from _listed(kind, found[1] or "")
            return
    for kind, pattern in _WITH_ONE_NAME:
        if found := re.match(pattern, sentence, re.S):
            yield KnownGap(kind, found[1], shortened=True)
            return


def _listed(kind: str, names: str) -> Iterator[KnownGap]:
    """The gaps in a list such as "a, b and 3 more"."""
    if more := re.search(r" and (\d{1,9}) more$", names):
        yield KnownGap(kind, unnamed=int(more[1]))
        names = names[: more.start()]
    for name in names.split(", "):
        is_described = kind == "unknown-values" and " " in name  # Terraform's reader gives those no name
        yield KnownGap(kind, "" if is_described else name, shortened=True)
