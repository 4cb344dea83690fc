"""Which of an Application's `ignoreDifferences` rules do nothing, or do damage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helmidem.checks.rules.catalog import RULES
from helmidem.ignores.application_rules import RESPECT, ApplicationRules
from helmidem.manifests import argo_globs, argo_ignores, pointers
from helmidem.manifests.argo_ignores import IgnoreRule, Selector
from helmidem.manifests.render import Resource
from helmidem.model.findings import Finding, Location, finding_id

_RULE = RULES["ineffective-ignore"]


class _Problem(NamedTuple):
    """What is wrong with a rule. One that is not certain may be meant for what only the cluster holds."""

    what: str
    is_certain: bool
    remedy: str | None = None


class RuleReview:
    """The `faults` of the rules that are surely wrong, and `notes` on the doubtful ones."""

    def __init__(self, rules: ApplicationRules, findings: Sequence[Finding]) -> None:
        self._origin, self._namespace, self._objects = rules.origin, rules.release.namespace, rules.objects
        self._found_at: dict[Resource | None, list[str]] = defaultdict(list)
        self._uncovered: set[Resource | None] = set()
        self._hides_a_write = False
        for finding in filter(rules.can_help, findings):
            for field in finding.fields:
                resource = self._objects.holding(field)
                self._found_at[resource].append(field.pointer)
                if not rules.hides(finding, field):
                    self._uncovered.add(resource)
                elif rules.is_still_written(finding, field):
                    self._hides_a_write = True
        self.faults: list[Finding] = []
        self.notes: list[str] = []
        self._review()

    def _review(self) -> None:
        origin = self._origin
        for rule, line in zip(origin.ignore_differences, origin.rule_lines, strict=True):
            for selector in argo_ignores.selectors(rule):
                selector.paths({})  # an expression that does not compile is an error even if it matches no object
            for problem in self._problems(rule):
                if problem.is_certain:
                    self.faults.append(self._finding(line, problem.what, problem.remedy))
                else:
                    self.notes.append(f"{origin.file}:{line}: {problem.what}")
        if not origin.respects_ignore_differences:
            what = f"without {RESPECT}, each sync still writes the fields that ignoreDifferences hides"
            if self._hides_a_write:
                remedy = f"Add {RESPECT} to spec.syncPolicy.syncOptions."
                self.faults.append(self._finding(min(origin.rule_lines, default=origin.line), what, remedy))
            elif origin.ignore_differences:
                self.notes.append(what)

    def _problems(self, rule: IgnoreRule) -> Iterator[_Problem]:
        label = "/".join(str(rule[key]) for key in ("kind", "name") if rule.get(key)) or "no kind"
        matched = [resource for resource in self._objects.all if argo_ignores.matches(rule, resource, self._namespace)]
        if not matched:
            remedy = self._other_identity(rule)
            is_certain = bool(remedy) or not self._origin.shares_rules
            yield _Problem(f"the ignoreDifferences rule for {label} matches no object", is_certain, remedy)
            return
        for selector in argo_ignores.selectors(rule):
            named = f"{selector.text} in the ignoreDifferences rule for {label}"
            yield from self._selector_problems(selector, named, matched)

    def _selector_problems(self, selector: Selector, named: str, matched: Sequence[Resource]) -> Iterator[_Problem]:
        selected = [
            (resource, pointer)
            for resource in matched
            for pointer in selector.paths(argo_ignores.as_compared(resource, self._found_at[resource]))
        ]
        something_moves = not self._uncovered.isdisjoint(matched)
        if selected:
            frozen = [found for resource, pointer in selected if (found := argo_ignores.frozen_list(resource, pointer))]
            if frozen and self._origin.respects_ignore_differences:
                yield _Problem(f"{named} keeps a sync from applying any change to {frozen[0]}", is_certain=False)
        elif not any(selector.paths(resource.body) for resource in matched):
            remedy = _other_pointer(selector, matched)
            yield _Problem(f"{named} matches nothing that the chart renders", bool(remedy) or something_moves, remedy)
        elif something_moves:
            remedy = "Argo CD compares stringData as data: add /data."
            yield _Problem(f"{named} matches nothing that Argo CD compares", is_certain=True, remedy=remedy)

    def _other_identity(self, rule: IgnoreRule) -> str | None:
        for resource in self._objects.all:
            group, kind = resource.group, resource.kind
            if kind.lower() == str(rule.get("kind")).lower() and rule.get("name") in (None, "", resource.name):
                if not argo_globs.matches(str(rule.get("group") or ""), group):
                    return f"Write group: {group}." if group else f"Leave group out for a {kind}."
                if kind != rule.get("kind"):
                    return f"Write kind: {kind}."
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
