"""The rules that only a cluster can show."""

from helmidem.checks.rules.rule import Rule

RULES = (
    Rule(
        "revision-churn",
        "cluster",
        "upgraded again and again with the same chart and values",
        "The release's history shows upgrades that changed neither chart nor values. Something compares a new "
        "render with the last one and always finds a difference.",
        "Stop the fields that change, with the values that the report suggests.",
    ),
    Rule(
        "failing-upgrade",
        "cluster",
        "its upgrades keep failing",
        "Helm's last two or more upgrades have failed, or Argo CD's last sync has. The cluster is left part old and "
        "part new, and a deployer that tries again writes to it each time.",
        "Fix what the reason names. If that is an immutable field, stop the field from changing.",
    ),
    Rule(
        "out-of-sync",
        "cluster",
        "Argo CD reports objects as out of sync, and a sync will not settle them",
        "Each render differs from the last, or the API server stores something other than what is sent, or another "
        "writer changes it afterwards. With self-healing, Argo CD syncs endlessly.",
        "Each object is listed with its cause, and the finding for that cause has the line and the fix.",
    ),
    Rule(
        "mutated-by-cluster",
        "cluster",
        "the cluster rewrites what the chart sets",
        "An admission webhook or the API server changes the field on every write, so a deployer that compares "
        "whole objects never sees them equal.",
        "Set the field to what the cluster makes of it, drop it from the chart, or have the deployer ignore it.",
    ),
    Rule(
        "field-conflict",
        "cluster",
        "another controller keeps setting this field back",
        "The chart sets a field that another controller also manages, and each undoes the other's write.",
        "Drop the field from the chart, or have the deployer ignore it.",
    ),
    Rule(
        "missing-secret",
        "cluster",
        "a Secret that the release needs is not in the cluster",
        "An object refers to a Secret, or to a key of one, that does not exist, and the reference is not optional. "
        "Running pods keep what they have read, but no new pod starts.",
        "Create the Secret, or see why its controller has not. If it held a password that is in use, copy that from "
        "a running pod or an older revision before anything restarts.",
    ),
)
