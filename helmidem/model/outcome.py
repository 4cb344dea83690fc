"""What the steps found out about one release, before a report is made of it."""

from dataclasses import dataclass

from helmidem.model.claims import ReleaseClaims
from helmidem.model.coverage import Coverage
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.preview import ReleasePreview
from helmidem.model.release import Release
from helmidem.model.remedy import Remedy
from helmidem.model.secrets import SecretsOfRelease


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The facts about one release. Its status, its verdicts and whether its fix is complete follow from them."""

    release: Release
    chart_version: str | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    remedy: Remedy = Remedy()  # noqa: RUF009 (it cannot change)
    coverage: Coverage | None = None
    features: tuple["Outcome", ...] = ()  # when exploring: the release under each set of values that adds findings
    unchecked: tuple[Gap, ...] = ()  # what could not be checked; with any, the release is stable for no deployer
    unchecked_in_features: tuple[Gap, ...] = ()  # when exploring: what could not be checked with other values
    unchecked_accepted: str | None = None  # the reason for which the user lets that pass
    failure: str | None = None  # why nothing of it could be checked
    claims: ReleaseClaims | None = None  # what the check between releases needs of this one, once its render is let go
    secrets: SecretsOfRelease = SecretsOfRelease()  # noqa: RUF009 (it cannot change)
    is_library: bool = False
    preview: ReleasePreview | None = None

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """All that was left unchecked, from the inputs that could not be read and from the checks."""
        return () if self.is_library else (*self.release.unresolved, *self.unchecked)

    @property
    def is_partial(self) -> bool:
        """Whether it was checked, but only in part."""
        return bool(self.gaps) and not self.failure
