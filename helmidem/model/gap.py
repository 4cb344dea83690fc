"""Why something was not checked, or only in part. `reports/gap_words.py` has the sentence for each kind."""

from typing import Literal, NamedTuple

# Baselines store these names: add to them freely, and rename none. Each comment says what the subject is.
GapKind = Literal[
    # In a release that is checked in part
    "unread-values",  # the key that refers to them and what it names, such as "valuesFrom Secret db"
    "unknown-values",  # the Terraform references that they depend on, with "" for any other cause
    "per-cluster-values",  # their keys
    "encrypted-switch",  # its dotted path
    "unset-variable",  # its name
    "not-applied",  # a key of the deployer's file
    "post-build",  # the name of the Flux Kustomization
    "remote-part",  # "component" or "patch", and its URL
    "broken-overlay",  # none
    "transformer",  # its kind
    "generator",  # the kind of the ApplicationSet's generator
    "other-repository",  # its URL
    "no-custom-resource",  # the kind that the operator watches
    "unread-templates",  # their paths
    "untraced-calls",  # their functions
    "unforced-test",  # the file and the function of a test that a volatile result may reach
    "unrepeated-difference",  # the objects, as Kind/name
    "assembled-template",  # the volatile functions that it calls
    "unreached-calls",  # the file and function of each call that a strict exploration did not reach
    # In place of a release
    "unreadable",  # the object or block, if it is less than its file
    "other-deployer",  # the tool
    "kustomize-chart",  # the key of the kustomization
    "kustomize-generator",  # its kind
    "remote-base",  # its URL
    "remote-kustomization",  # the name of the Flux Kustomization
    "remote-modules",  # their addresses
    "unread-source",  # the name of the Application
    "not-followed",  # "render", "limit" or "error": what stopped the search for the releases in a render
    "unread-child",  # the name of a release that another one renders
    "hidden",  # "chart" or "file"
    # In a preview
    "not-compared",  # the objects whose difference cannot be told from chance
    # In a cluster
    "cluster",  # the part of the diagnosis that is missing, such as "subcharts"
]


class Gap(NamedTuple):
    """One thing that was not checked. A baseline knows it by its kind and subject.

    So a subject is a name from the user's files, or several: no sentence, no line number, and no path that depends on
    the working directory. Those belong in `detail`, such as the message of the error behind it.
    """

    kind: GapKind
    subject: str | tuple[str, ...] = ""
    detail: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """The subject as a tuple, whether it is one name or several."""
        return (self.subject,) if isinstance(self.subject, str) else self.subject
