"""What an Application's own `ignoreDifferences` does to its findings."""

from dataclasses import replace
from fnmatch import fnmatchcase

from helmidem.analysis.assess import Assessment
from helmidem.deployers import Deployer
from helmidem.manifests import argo_annotations, argo_ignores
from helmidem.manifests.render import Resource
from helmidem.model import Field, Finding, Origin, Verdict
from helmidem.rules import RULES
from helmidem.triage.objects import DEFINITION, Objects
from helmidem.wording import some_of

RESPECT = "RespectIgnoreDifferences=true"
_ARGO_CDS_OWN_MANAGERS = {"argocd-controller", "argocd-application-controller"}


class ApplicationRules:
    """The rules of one Application, held against the fields of its release's findings."""

    def __init__(self, assessment: Assessment, origin: Origin, argo_cd: Deployer) -> None:
        self.release, self.origin, self._deployer = assessment.subject.release, origin, argo_cd.name
        self._rules = origin.ignore_differences
        self._is_alone = self.release.deployers == (argo_cd.name,)
        names_definitions = any(fnmatchcase(DEFINITION, str(rule.get("kind"))) for rule in self._rules)
        self.objects = Objects(assessment, whole_definitions=names_definitions)

    def hides(self, finding: Finding, field: Field) -> bool:
        """No rule hides a name that moves, or a hook, which each sync makes anew."""
        resource, namespace = self.objects.holding(field), self.release.namespace
        if not resource or argo_annotations.role(resource) != "compared":
            return False
        if RULES[finding.rule].written_by:
            # Another writer may have any name, so any but Argo CD's own is taken to be the one.
            for rule in self._rules:
                managers = rule.get("managedFieldsManagers")
                others = set(map(str, managers)) - _ARGO_CDS_OWN_MANAGERS if isinstance(managers, list) else ()
                if others and argo_ignores.matches(rule, resource, namespace):
                    return True
        return argo_ignores.covers(self._rules, resource, namespace, field.pointer)

    def is_still_written(self, finding: Finding, field: Field) -> bool:
        """Whether each sync changes a field that the rules hide."""
        if finding.category == "cluster" and not RULES[finding.rule].written_by:
            return False  # the API server makes the same of it each time
        return not self.origin.respects_ignore_differences or self._misses_string_data(field)

    def hides_all_of(self, finding: Finding) -> bool:
        """No further rule is needed, though RespectIgnoreDifferences may be."""
        hidden = [field for field in finding.fields if self.hides(finding, field)]
        return bool(hidden) and len(hidden) == len(finding.fields) and not any(map(self._misses_string_data, hidden))

    def _settles(self, finding: Finding, field: Field) -> bool:
        return self.hides(finding, field) and not self.is_still_written(finding, field)

    def _misses_string_data(self, field: Field) -> bool:
        resource = self.objects.holding(field)
        if not (resource and argo_ignores.is_string_data(resource, field.pointer)):
            return False
        return not self.keeps(resource, field.pointer)

    def keeps(self, resource: Resource, pointer: str) -> bool:
        return argo_ignores.keeps(self._rules, resource, self.release.namespace, pointer)

    def can_help(self, finding: Finding) -> bool:
        """No rule makes the API server take an object that it refuses from the start."""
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
            return replace(finding, ignored=f"covered by ignoreDifferences in {self.origin.file}")
        return finding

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
