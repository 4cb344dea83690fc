"""The rules for what does not settle once it is applied."""

from helmidem.rules.rule import Rule

RULES = (
    Rule(
        "non-string-metadata",
        "cluster",
        "a label or annotation that is not a string",
        "Labels and annotations hold strings. The API server refuses anything else in an object's own metadata. "
        "Inside a custom resource it may be accepted, and the controller then fails on it for ever.",
        "Quote the value, or pass it through `quote`. An annotation cannot refer to a Secret with `valueFrom`.",
    ),
    Rule(
        "shared-claim",
        "cluster",
        "two Services claim the same load balancer",
        "The cloud controller sets the load balancer up for each Service in turn, so each undoes the other.",
        "Give each Service its own load balancer, or put all of the ports in one Service.",
    ),
    Rule(
        "ineffective-ignore",
        "cluster",
        "an `ignoreDifferences` rule that does not do its job",
        "A rule with the wrong group, name or pointer matches nothing. Without `RespectIgnoreDifferences=true`, "
        "a rule hides the difference but each sync still writes the new value.",
        "Leave `group` out for core kinds, write `~1` for `/` and `~0` for `~` in a key, and add "
        "`RespectIgnoreDifferences=true` to `syncOptions`.",
    ),
)
