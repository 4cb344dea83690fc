"""What is said about a kind of finding."""

from typing import Any, Literal, NamedTuple

from helmidem.model.findings import Finding, finding_id


class Rule(NamedTuple):
    """A kind of finding, with the text that `helmidem explain` and docs/reference/rules.md show."""

    name: str
    category: Literal["render", "cluster", "change"]
    summary: str
    why: str
    remedy: str
    written_by: tuple[str, ...] = ()  # where another controller writes the field: the usual field managers

    def finding(self, *identity: object, **details: Any) -> Finding:
        """A finding of this rule, with the rule's own summary and remedy unless `details` has better ones."""
        details = {"message": self.summary, "advice": (self.remedy,), **details}
        return Finding(id=finding_id(self.name, *identity), rule=self.name, category=self.category, **details)
