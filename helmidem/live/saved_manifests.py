"""Two saved manifests of one release, compared with no cluster and no chart."""

import re
from typing import Any

from helmidem.live.fields import with_changed_fields
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding, finding_id
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.report import Report
from helmidem.reports.build import report_of
from helmidem.support import files, yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig

_SET_BY_THE_SERVER = ("resourceVersion", "generation", "uid", "creationTimestamp", "managedFields", "selfLink")
_BOOKKEEPING_ANNOTATIONS = ("kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision")
_ADVICE = (
    "If the chart and values were the same for both, `helmidem check CHART -f VALUES` names the line "
    "and finds values that stop it."
)
_NO_PROOF = "two equal manifests can still hide a date or a map's order; `check` finds those"


def compare_saved(first: str, second: str, namespace: str) -> Report:
    texts = _read(first), _read(second)
    # Layout counts only between two outputs of Helm: the operators compare those as text.
    from_helm = all(re.search(r"(?m)^# Source: ", text) for text in texts)
    before, after = (_render(text, name, from_helm) for text, name in zip(texts, (first, second), strict=True))
    differences = [change for spot, change in compare(before, after).items() if from_helm or spot.change != "text"]
    finding = Finding(
        id=finding_id("unexplained"), rule="unexplained", message="differs between the manifests", advice=(_ADVICE,)
    )
    outcome = Outcome(
        release=Release(chart=f"the release in {first} and {second}", path=second, namespace=namespace),
        findings=(with_changed_fields(finding, after, differences, namespace),) if differences else (),
        notes=() if differences else (_NO_PROOF,),
    )
    return report_of([outcome], helm_version="", judges=False)


def _read(path: str) -> str:
    try:
        return files.read(path, "manifest").decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise HelmidemError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _render(text: str, name: str, from_helm: bool) -> Render:
    yamlio.compose_all(text, name)  # whole, so that an error has the file's name and line
    as_saved = Render(text)
    documents = [document for document in as_saved.documents if any(resource.kind for resource in document.resources)]
    if not documents:
        raise HelmidemError(f"{name} holds no Kubernetes object; save one with `helm get manifest RELEASE`")
    if from_helm:
        return Render("---\n".join(document.text for document in documents))
    bodies = (_as_applied(resource.body) for document in documents for resource in document.resources if resource.kind)
    return Render("---\n".join(map(yamlio.dump, bodies)))


def _as_applied(body: dict[str, Any]) -> dict[str, Any]:
    """Leave out the fields that `kubectl get` shows and that nobody deploys."""
    applied = _without(body, ("status",))
    if isinstance(body.get("metadata"), dict):
        applied["metadata"] = _without(body["metadata"], _SET_BY_THE_SERVER)
    if isinstance(annotations := dig(body, "metadata", "annotations"), dict):
        del applied["metadata"]["annotations"]
        if kept := _without(annotations, _BOOKKEEPING_ANNOTATIONS):
            applied["metadata"]["annotations"] = kept
    return applied


def _without(mapping: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}
