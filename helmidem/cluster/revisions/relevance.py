"""Which of `check`'s findings are about this release, as it is deployed, and not about another deployer."""

from collections.abc import Sequence

from helmidem.cluster.revisions.history import History
from helmidem.deployers import DEPLOYERS, worst
from helmidem.model import Finding

_SHOWS_ONLY_AT_TIMES = ("clock", "map-order")


def deployers_in_use(history: History) -> tuple[str, ...]:
    """Helm's records say little about who wrote them, so operator-sdk is suspected where the history fits it."""
    latest = history.latest
    by_operator = bool(latest.owner) or "helm-operator" in latest.writers
    usual = "operator-plugins" if by_operator else "flux" if "helm-controller" in latest.writers else "helm"
    if history.looks_like_pruned_loop or (by_operator and history.repeats_fast):
        return usual, "operator-sdk"
    return (usual,)


def applies(finding: Finding, history: History, deployers: Sequence[str]) -> bool:
    """For a finding about fields that move."""
    if is_confirmed(finding, history):
        return True
    verdict = worst(finding.verdicts.get(name, "stable") for name in deployers)
    if verdict == "stable" or (verdict == "once" and history.latest.number > 1):
        return False
    sees_only_real_upgrades = all(DEPLOYERS[name].always_has_lookup for name in deployers)
    return not (sees_only_real_upgrades and _refuted(finding, history))


def is_confirmed(finding: Finding, history: History) -> bool:
    """The last upgrade changed all of its fields. One is not enough: a checksum follows every cause behind it."""
    if not (finding.fields and history.movements) or history.is_first_upgrade:
        return False
    moved = {(spot.kind, spot.name, spot.pointer) for spot in history.movements[-1]}
    return all((field.kind, field.name, field.pointer) in moved for field in finding.fields)


def _refuted(finding: Finding, history: History) -> bool:
    """Real upgrades changed nothing: `lookup` finds something in this cluster that a render without it cannot."""
    visible = finding.rule not in _SHOWS_ONLY_AT_TIMES and not any(field.hook for field in finding.fields)
    return visible and bool(history.movements) and not any(history.movements)
