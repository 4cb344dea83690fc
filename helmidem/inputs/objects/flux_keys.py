"""The keys of Flux's objects, from the CRDs of Flux 2.9 and of the older API versions."""

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.values.known_keys import KnownKeys
from helmidem.model.gap import Gap


def _under(parents: str, keys: str) -> str:
    return "".join(f" {parent}.{key} " for parent in parents.split() for key in keys.split())


_REFERENCE = "apiVersion kind name namespace"
_CHART = "chart version reconcileStrategy valuesFile valuesFiles ignoreMissingValuesFiles" + _under(
    "sourceRef", _REFERENCE
)
_PATCHES = "patches.patch patches.target patchesStrategicMerge patchesJson6902 images"
# When an object is reconciled, and who is let in.
_ANY_OBJECT = "interval timeout suspend serviceAccountName "
_ANY_SOURCE = _ANY_OBJECT + "accessFrom certSecretRef provider proxySecretRef secretRef verify "

_KEYS = {
    "HelmRelease": KnownKeys(
        honoured="releaseName targetNamespace values postRenderStrategy install.serverSideApply"
        + _under("chart.spec", _CHART)
        + _under("chartRef", _REFERENCE)
        + _under("commonMetadata", "labels annotations")
        + _under("driftDetection", "mode ignore.paths ignore.target")
        + _under("install upgrade", "disableHooks disableSchemaValidation")
        + _under("kubeConfig", "secretRef configMapRef")
        + _under("postRenderers.kustomize", _PATCHES)
        + _under("upgrade", "crds force serverSideApply")
        + _under("valuesFrom", "kind name valuesKey targetPath literal optional"),
        harmless=_ANY_OBJECT
        + "dependsOn healthCheckExprs maxHistory persistentClient rollback storageNamespace test uninstall waitStrategy"
        + _under("chart", "metadata spec.interval spec.verify")
        + _under("install", "crds createNamespace replace skipCRDs")
        + _under("install upgrade", "disableOpenAPIValidation disableTakeOwnership disableWait disableWaitForJobs")
        + _under("install upgrade", "remediation strategy timeout")
        # The values that it preserves are the same values.
        + _under("upgrade", "chartNameChangeStrategy cleanupOnFail preserveValues"),
    ),
    "Kustomization": KnownKeys(
        honoured=f"path components ignoreMissingComponents namePrefix nameSuffix targetNamespace {_PATCHES}"
        + _under("sourceRef", _REFERENCE)
        + _under("postBuild", "substitute substituteStrategy")
        + _under("postBuild.substituteFrom", "kind name optional"),
        # Its metadata is put on the HelmRelease, and does not reach the chart.
        harmless=_ANY_OBJECT
        + "buildMetadata commonMetadata decryption deletionPolicy dependsOn force healthCheckExprs healthChecks ignore "
        + "kubeConfig prune retryInterval validation wait",
    ),
    "HelmChart": KnownKeys(honoured=_CHART, harmless=_ANY_SOURCE),
    "HelmRepository": KnownKeys(honoured="url insecure", harmless=_ANY_SOURCE + "passCredentials type"),
    "GitRepository": KnownKeys(
        honoured="url ignore include sparseCheckout" + _under("ref", "branch commit name semver tag"),
        harmless=_ANY_SOURCE + "gitImplementation recurseSubmodules",
    ),
    "OCIRepository": KnownKeys(
        honoured="url ignore insecure" + _under("ref", "digest semver semverFilter tag"),
        harmless=_ANY_SOURCE + "layerSelector",  # Helm refuses an artifact that has no layer with a chart
    ),
    "Bucket": KnownKeys(honoured="ignore", harmless=_ANY_SOURCE + "bucketName endpoint insecure prefix region sts"),
}


def unknown_keys(document: DeployerObject) -> list[Gap]:
    """Name each key of a Flux object that is set and not known. A HelmRelease's go without its kind."""
    gaps = _KEYS[document.kind].gaps_in(document.spec.map) if document.kind in _KEYS else []
    prefix = "" if document.kind == "HelmRelease" else f"{document.kind}'s "
    return [gap._replace(subject=f"{prefix}{gap.subject}") for gap in gaps]
