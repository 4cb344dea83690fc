"""Hooks that Helm never deletes, and so cannot create a second time."""

from helmidem.checks.cluster.origins import origins_of
from helmidem.checks.deployers import deployers_of
from helmidem.checks.render.judging.handling import handling
from helmidem.checks.rules.catalog import RULES
from helmidem.checks.subject import CheckResult, Subject
from helmidem.manifests.render import Render, Resource
from helmidem.model.findings import Field, Finding, Verdict
from helmidem.support.values import dig

_RULE = RULES["hook-never-deleted"]


def check_kept_hooks(subject: Subject) -> CheckResult:
    """Find the upgrade hooks that keep their name and are still there. Only a server-side apply gets past one."""
    deployers = [deployer for deployer in deployers_of(subject.release) if deployer.upgrades]
    later = {hook.key for hook in _hooks_in(subject.shifted.render)} if subject.shifted.moved_revision else ()
    findings = []
    for hook in _hooks_in(subject.render):
        expires = dig(hook.body, "spec", "ttlSecondsAfterFinished") is not None
        if expires or hook.key not in later or not dig(hook.body, "metadata", "name"):
            continue
        verdicts: dict[str, Verdict] = {
            deployer.name: "fails"
            for deployer in deployers
            if handling(hook, deployer) == "kept hook" and not deployer.applies_server_side(lambda: subject.helm.major)
        }
        if verdicts:
            findings.append(_finding(hook, verdicts, subject))
    return CheckResult(findings)


def _hooks_in(render: Render) -> list[Resource]:
    documents = (document for document in render.documents if "helm.sh/hook" in document.text)
    return [resource for document in documents for resource in document.resources if resource.hooks]


def _finding(hook: Resource, verdicts: dict[str, Verdict], subject: Subject) -> Finding:
    is_definition = hook.kind == "CustomResourceDefinition"
    pointer = "/metadata/annotations/helm.sh~1hook" + ("" if is_definition else "-delete-policy")
    detail = (
        "Helm deletes no CRD that is a hook" if is_definition else "Helm does not delete it before the next upgrade"
    )
    where = hook.kind, hook.name, hook.namespace or subject.release.namespace
    finding = _RULE.finding(
        hook.source,
        hook.label,
        fields=(Field(*where, pointer, "value", detail, hook.group, True),),
        consequences=("Helm 3, or Helm 4 without server-side apply, refuses the upgrade: the hook already exists",),
        verdicts=verdicts,
    )
    (origin,) = origins_of(subject, [(hook, pointer)])
    return origin.as_cause_of(finding) if origin else finding
