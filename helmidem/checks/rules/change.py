"""The harms that a change does, which `helmidem preview` reports."""

from helmidem.checks.rules.rule import Rule

RULES = (
    Rule(
        "credential-lost",
        "change",
        "the change replaces or deletes a credential that exists only in the cluster",
        "The chart generated the value, so no file holds it. After the change the chart no longer finds it, usually "
        "because its key or its Secret has another name, or no longer renders it. A database still expects the old "
        "password, and what was encrypted with the old key cannot be read.",
        "Keep the old name, have the chart look the old one up, or copy the value to its new place before you deploy.",
    ),
    Rule(
        "upgrade-refused",
        "change",
        "the upgrade is refused",
        "The change sets a field that the API server does not let anyone update, or takes over an object that Helm "
        "does not own, or the chart itself fails with these values. The deployer stops, perhaps with a part of the "
        "release upgraded.",
        "Keep the field as it was, or delete the object before you deploy; `kubectl delete --cascade=orphan` leaves "
        "its pods running. If the chart fails, do what its message asks.",
    ),
    Rule(
        "data-lost",
        "change",
        "the change deletes an object that holds data",
        "The deployer deletes what the release no longer renders. A PersistentVolumeClaim can take its volume with "
        "it, a CustomResourceDefinition takes every object of its kind, and a Namespace all that is in it.",
        "Deploy the annotation `helm.sh/resource-policy: keep` first, or for Argo CD "
        "`argocd.argoproj.io/sync-options: Prune=false,Delete=false`. Remove the object in a later change.",
    ),
    Rule(
        "value-not-read",
        "change",
        "after the change, the chart does not read a value that you set",
        "The chart has renamed or dropped the value, or the change misspells it. Helm says nothing of a value that "
        "no template reads, and the chart's default applies.",
        "Move the value to its new name, or delete it.",
    ),
)
