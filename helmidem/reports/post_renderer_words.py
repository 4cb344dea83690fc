"""A proven post-renderer, as advice on its finding."""

from helmidem import yamlio
from helmidem.model.post_renderer import PostRendererFix


def advice_on(fix: PostRendererFix) -> str:
    lines = [
        "no value stops this; under Flux, this in the HelmRelease does (proven by rendering), after any that it has:",
        yamlio.dump({"spec": {"postRenderers": [{"kustomize": {"patches": list(fix.patches)}}]}}).rstrip(),
    ]
    if fix.has_placeholder:
        lines.append(
            "its `value` is a placeholder: put the installed Secret's own there, as a ${variable} from the "
            "Kustomization's postBuild.substituteFrom, so that it stays out of git"
        )
    if fix.drops_checksum:
        lines.append("the pods will no longer restart by themselves when that Secret changes")
    return "\n".join(lines)
