"""What the user must know before a fix is carried out on an installed release."""

from collections.abc import Iterator

from helmidem.checks.deployers import DEPLOYERS
from helmidem.model.detail import Detail
from helmidem.model.release import DEFAULT_NAMESPACE, DEFAULT_RELEASE, Release
from helmidem.model.values_fix import ValuesFix
from helmidem.support.wording import counted, joined, some_of


def cautions(fix: ValuesFix, release: Release, *, is_deployed: bool) -> Iterator[str]:
    """List them. A release that `is_deployed` was read from a cluster, so its name and namespace are real."""
    carry_over = fix.carry_over
    if (carry_over.secrets or carry_over.values) and not (is_deployed or release.origin):
        yield from _assumed_names(release)
    possible = release.deployers or (() if is_deployed else DEPLOYERS)
    if carry_over.kept and not all(DEPLOYERS[name].upgrades for name in possible):
        yield Detail(
            "under Argo CD, an earlier sync may already have replaced a password that the database still holds: "
            "check that the current values work before you keep them"
        )
    for source, days in carry_over.certificates:
        yield (
            f"{source.key} of {source.kind}/{source.name} expires {counted(days, 'day')} after it was generated, and "
            "nothing renews a copy; `openssl x509 -noout -enddate` gives the date"
        )
    if refused := list(dict.fromkeys(f"{field.kind}/{field.name}" for field in carry_over.refused)):
        yield (
            f"the values set an immutable part of {some_of(refused)}: unless an installed release can keep its "
            "current value there, delete the object before the upgrade, which creates it again"
        )
    if fix.additions:
        yield f"the values add {'; '.join(fix.additions)}"


def _assumed_names(release: Release) -> Iterator[str]:
    assumed = {}
    if release.has_made_up_name:
        assumed[f"the name {DEFAULT_RELEASE}"] = "--release"
    if release.namespace == DEFAULT_NAMESPACE:
        assumed[f"the namespace {DEFAULT_NAMESPACE}"] = "--namespace"
    if assumed:
        verb = "are only placeholders" if len(assumed) > 1 else "is only a placeholder"
        names, flags = joined(list(assumed)), joined(list(assumed.values()))
        yield Detail(f"{names} {verb}; if your release differs, run again with {flags}")
