"""What an Application's own `ignoreDifferences` does to its findings."""

from collections.abc import Collection
from dataclasses import replace

from helmidem.checks.assess import Assessment
from helmidem.checks.deployers import Deployer
from helmidem.checks.rules.catalog import RULES
from helmidem.ignores.objects import DEFINITION, ReleaseObjects
from helmidem.manifests import argo_annotations, argo_globs, argo_ignores, secrets
from helmidem.manifests.argo_ignores import IgnoreRule
from helmidem.manifests.render import Resource
from helmidem.model.findings import Field, Finding, Verdict
from helmidem.model.release import Origin
from helmidem.support.wording import some_of

RESPECT = "RespectIgnoreDifferences=true"
_ARGO_CDS_OWN_MANAGERS = {"argocd-controller", "argocd-application-controller"}


class ApplicationRules:
    """The rules of one Application and those of argocd-cm, held against the fields of its release's findings."""

    def __init__(self, assessment: Assessment, origin: Origin, argo_cd: Deployer) -> None:
        self.release, self.origin, self._deployer = assessment.subject.release, origin, argo_cd.name
        self._rules = (*origin.ignore_differences, *origin.global_ignore_differences)
        self._is_alone = self.release.deployers == (argo_cd.name,)
        names_definitions = any(argo_globs.matches(str(rule.get("kind")), DEFINITION) for rule in self._rules)
        self.objects = ReleaseObjects(assessment, whole_definitions=names_definitions)

    def hides(self, finding: Finding, field: Field) -> bool:
        """Whether the rules hide the field. None hides a name that changes, or a hook, which each sync makes anew."""
        resource, namespace = self.objects.holding(field), self.release.namespace
        if not resource or argo_annotations.role(resource) != "compared":
            return False
        writers = RULES[finding.rule].written_by
        if any(
            _names_a_writer(rule, writers) and argo_ignores.matches(rule, resource, namespace) for rule in self._rules
        ):
            return True
        return argo_ignores.covers(self._rules, resource, namespace, field.pointer)

    def is_still_written(self, finding: Finding, field: Field) -> bool:
        """Whether each sync changes a field that the rules hide."""
        if finding.category == "cluster" and not RULES[finding.rule].written_by:
            return False  # the API server makes the same of it each time
        return not self.origin.respects_ignore_differences or self._misses_string_data(field)

    def hides_all_of(self, finding: Finding) -> bool:
        """Whether the rules hide the whole finding. RespectIgnoreDifferences may still be needed."""
        hidden = [field for field in finding.fields if self.hides(finding, field)]
        return bool(hidden) and len(hidden) == len(finding.fields) and not any(map(self._misses_string_data, hidden))

    def _settles(self, finding: Finding, field: Field) -> bool:
        return self.hides(finding, field) and not self.is_still_written(finding, field)

    def _misses_string_data(self, field: Field) -> bool:
        resource = self.objects.holding(field)
        if not (resource and secrets.is_string_data(resource, field.pointer)):
            return False
        return not self.keeps(resource, field.pointer)

    def keeps(self, resource: Resource, pointer: str) -> bool:
        return argo_ignores.keeps(self._rules, resource, self.release.namespace, pointer)

    def can_help(self, finding: Finding) -> bool:
        """Whether any rule could help. None makes the API server take an object that it refuses from the start."""
        verdict = finding.verdicts.get(self._deployer, "stable")
        return verdict != "stable" if finding.category == "render" else verdict == "out-of-sync"

    def judged(self, finding: Finding) -> Finding:
        fields = finding.fields
        if not (self.can_help(finding) and fields and all(self.hides(finding, field) for field in fields)):
            return finding
        written = [field for field in fields if self.is_still_written(finding, field)]
        if written and finding.verdicts[self._deployer] == "fails":
            return finding
        verdict: Verdict = "every-upgrade" if written else "stable"
        finding = replace(finding, verdicts={**finding.verdicts, self._deployer: verdict})
        # A Secret that changes while the Application shows Synced is worse than one that shows.
        if secrets := [field for field in written if field.kind == "Secret" and "/metadata/" not in field.pointer]:
            return replace(finding, advice=(self._how_to_keep(secrets), *finding.advice))
        if self._is_alone:
            return replace(finding, ignored=f"covered by ignoreDifferences in {self._where(finding)}")
        return finding

    def _where(self, finding: Finding) -> str:
        """Name the Application's file, unless none of its own rules is for the finding's objects."""
        held = [resource for field in finding.fields if (resource := self.objects.holding(field))]
        own, namespace = self.origin.ignore_differences, self.release.namespace
        is_own = any(argo_ignores.matches(rule, resource, namespace) for rule in own for resource in held)
        return self.origin.file if is_own else "argocd-cm"

    def _how_to_keep(self, fields: list[Field]) -> str:
        steps = []
        if missed := [field.pointer for field in fields if self._misses_string_data(field)]:
            steps.append(f"add {some_of(missed)} to the rule's jsonPointers")
        if not self.origin.respects_ignore_differences:
            steps.append(f"add {RESPECT} to the syncOptions")
        return f"ignoreDifferences only hides this, and each sync still writes it: {', and '.join(steps)}"

    def narrowed(self, finding: Finding) -> Finding:
        """A finding that the rules cover in part, with only the fields that are left to cover."""
        if finding.ignored or not (self._is_alone and self.can_help(finding)):
            return finding
        return replace(finding, fields=tuple(field for field in finding.fields if not self._settles(finding, field)))


def _names_a_writer(rule: IgnoreRule, usual: Collection[str]) -> bool:
    """Whether the rule's `managedFieldsManagers` has the controller that writes a field, given its usual names.

    A controller may have any name, so a rule for one kind is taken at its word. A rule for all kinds is not.
    """
    listed = rule.get("managedFieldsManagers")
    managers = set(map(str, listed)) - _ARGO_CDS_OWN_MANAGERS if usual and isinstance(listed, list) else set()
    return bool(managers.intersection(usual) if rule.get("kind") == "*" else managers)
