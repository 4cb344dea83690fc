"""What an Application's own `ignoreDifferences` does to its findings, and which of its rules do nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from helmidem.manifests import argo_ignores, pointers
from helmidem.manifests.argo_ignores import IgnoreRule, Selector
from helmidem.manifests.render import Render, Resource
from helmidem.model import Field, Finding, Location, Origin, Release, finding_id
from helmidem.rules import RULES

_RULE = RULES["ineffective-ignore"]
_RESPECT = "RespectIgnoreDifferences=true"


class ApplicationRules:
    def __init__(self, release: Release, origin: Origin, render: Render) -> None:
        self._release, self._origin, self._rules = release, origin, origin.ignore_differences
        kinds = (str(rule.get("kind")) for rule in self._rules)
        self._resources = render.resources(definitions=any(fnmatchcase("CustomResourceDefinition", k) for k in kinds))
        self._by_name = {(each.kind, each.namespace or release.namespace, each.name): each for each in self._resources}
        for rule in self._rules:
            for selector in argo_ignores.selectors(rule):
                selector.paths({})  # an expression that does not compile is an error even if it matches no object

    def _resource(self, field: Field) -> Resource | None:
        return self._by_name.get((field.kind, field.namespace or self._release.namespace, field.name))

    def covers(self, field: Field) -> bool:
        """No rule covers a name that moves, or a hook, which each sync makes anew."""
        resource = self._resource(field)
        if not resource or field.hook or field.change == "identity":
            return False
        return argo_ignores.covers(self._rules, resource, self._release.namespace, field.pointer)

    def judged(self, finding: Finding) -> Finding:
        if finding.category != "render" or not finding.fields or not all(map(self.covers, finding.fields)):
            return finding
        respected = self._origin.respects_ignore_differences
        finding = replace(finding, verdicts={**finding.verdicts, "argocd": "stable" if respected else "every-upgrade"})
        alone = self._release.deployers == ("argocd",)
        return replace(finding, ignored=f"covered by ignoreDifferences in {self._origin.file}") if alone else finding

    def narrowed(self, finding: Finding) -> Finding:
        """A finding that the rules cover in part, with only the fields that are left to cover."""
        if finding.ignored or finding.category != "render" or self._release.deployers != ("argocd",):
            return finding
        return replace(finding, fields=tuple(field for field in finding.fields if not self.covers(field)))

    def review(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[str]]:
        """Findings for rules that are wrong; notes for those that may be meant for what only the cluster holds."""
        moving = [field for finding in findings if finding.category == "render" for field in finding.fields]
        uncovered = {self._resource(field) for field in moving if not self.covers(field)}
        faults, notes = [], []
        for rule, line in zip(self._rules, self._origin.rule_lines, strict=True):
            for problem, remedy, certain in self._problems(rule, uncovered):
                if certain:
                    faults.append(self._finding(line, problem, remedy))
                else:
                    notes.append(f"{self._origin.file}:{line}: {problem}")
        if not self._origin.respects_ignore_differences:
            problem = f"without {_RESPECT}, each sync still writes the fields that ignoreDifferences hides"
            if any(map(self.covers, moving)):
                remedy = f"Add {_RESPECT} to spec.syncPolicy.syncOptions."
                faults.append(self._finding(self._origin.rule_lines[0], problem, remedy))
            else:
                notes.append(problem)
        return faults, notes

    def _problems(self, rule: IgnoreRule, uncovered: set[Resource | None]) -> Iterator[tuple[str, str | None, bool]]:
        """What is wrong, what to write in its place, and whether it is surely a mistake."""
        label = "/".join(str(rule[key]) for key in ("kind", "name") if rule.get(key)) or "no kind"
        matched = [each for each in self._resources if argo_ignores.matches(rule, each, self._release.namespace)]
        if not matched:
            remedy = self._other_identity(rule)
            certain = bool(remedy) or not self._origin.shares_rules
            yield f"the ignoreDifferences rule for {label} matches no object", remedy, certain
            return
        for selector in argo_ignores.selectors(rule):
            if any(selector.paths(argo_ignores.as_compared(each)) for each in matched):
                continue
            problem = f"{selector.text} in the ignoreDifferences rule for {label} matches nothing"
            if not any(selector.paths(each.body) for each in matched):
                remedy = _other_pointer(selector, matched)
                yield f"{problem} that the chart renders", remedy, bool(remedy) or not uncovered.isdisjoint(matched)
            elif not uncovered.isdisjoint(matched):
                yield f"{problem} that Argo CD compares", "Argo CD compares stringData as data: add /data.", True

    def _other_identity(self, rule: IgnoreRule) -> str | None:
        for each in self._resources:
            if each.kind.lower() == str(rule.get("kind")).lower() and rule.get("name") in (None, "", each.name):
                if not fnmatchcase(each.group, str(rule.get("group") or "")):
                    return f"Write group: {each.group}." if each.group else f"Leave group out for a {each.kind}."
                if each.kind != rule.get("kind"):
                    return f"Write kind: {each.kind}."
        return None

    def _finding(self, line: int, problem: str, remedy: str | None) -> Finding:
        return Finding(
            id=finding_id(_RULE.name, problem),
            rule=_RULE.name,
            category="cluster",
            severity="warning",
            message=problem,
            advice=(remedy or _RULE.remedy,),
            anchor=Location(self._origin.file, line),
        )


def _other_pointer(selector: Selector, resources: Sequence[Resource]) -> str | None:
    """The pointer that was probably meant."""
    if selector.is_jq:
        return None
    if "*" in pointers.split(selector.text):
        return "A pointer has no wildcards: use jqPathExpressions."

    def loosely(pointer: str) -> str:
        return pointer.replace("~1", "/").replace("~0", "~").replace("\\", "").replace(".", "/").strip("/")

    meant = {loosely(selector.text), loosely(selector.text).removeprefix("spec/")}
    for resource in resources:
        for pointer, _ in pointers.walk(argo_ignores.as_compared(resource)):
            if pointer and loosely(pointer) in meant:
                return f"Write {pointer}."
    return None
