"""What is known about a finding before it is put into words."""

from dataclasses import dataclass, field

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.volatile import OFFLINE
from helmidem.checks.causes import Located
from helmidem.checks.deployers import DEPLOYERS
from helmidem.manifests.compare import Difference, Spot
from helmidem.model.findings import Verdict


@dataclass
class Culprit:
    """One cause, with the differences that it makes and its verdicts other than "stable"."""

    located: Located | None
    sites: list[Site] = field(default_factory=list)
    differences: dict[Spot, Difference] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    refusal: str | None = None  # not yet redacted
    until_filled: tuple[str, ...] = ()  # the refusal lasts only while these Secrets are empty
    fails_the_install: bool = False  # its deployer renders the install twice, so no upgrade is ever reached

    @property
    def makes_certificates(self) -> bool:
        return any(site.volatile.rule == "generated-certificate" for site in self.sites)

    @property
    def is_offline(self) -> bool:
        return not self.refusal and all(site.volatile.kind in OFFLINE for site in self.sites)

    @property
    def shows_on_upgrade(self) -> bool:
        """Whether a real upgrade shows it, and not only a render that some deployer compares."""
        return not self.fails_the_install and any(DEPLOYERS[name].compares == "nothing" for name in self.verdicts)
