"""The rules that only a cluster can show."""

from helmidem.rules.rule import Rule

RULES = (
    Rule(
        "revision-churn",
        "cluster",
        "upgraded again and again with the same chart and values",
        "The release's history shows upgrades that changed neither chart nor values. Something compares a new "
        "render with the last one and always finds a difference.",
        "Stop the fields that move, with the values that the report suggests.",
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
)
