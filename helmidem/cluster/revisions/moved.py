"""What moved between two manifests, as part of a finding."""

from collections.abc import Collection
from dataclasses import replace

from helmidem.analysis.judging.consequences import Aftermath
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import describe
from helmidem.manifests.render import Render
from helmidem.model import Field, Finding


def with_movements(finding: Finding, render: Render, differences: Collection[Difference], namespace: str) -> Finding:
    restarts, sentences = Aftermath(render, differences).of(differences)
    fields = tuple(_field(difference, namespace) for difference in differences)
    return replace(finding, fields=fields, restarts=restarts, consequences=(*finding.consequences, *sentences))


def _field(difference: Difference, namespace: str) -> Field:
    detail, spot = describe(difference), difference.spot
    if spot.change == "text":  # the operators compare text, so this is a change to the object as a whole
        difference = difference._replace(spot=spot._replace(change="value"))
    return difference.field(namespace, detail)
