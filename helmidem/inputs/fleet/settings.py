"""Reads how Fleet applies a bundle, and names the keys that are not read."""

from collections.abc import Sequence

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.values.known_keys import KnownKeys

# The keys of a fleet.yaml, of each of its customizations and of a HelmOp's spec.
_OPTIONS = KnownKeys(
    honoured="""
        name namespace defaultNamespace kustomize.dir correctDrift diff
        targets targetCustomizations targetCustomizationMode
        clusterName clusterGroup clusterSelector clusterGroupSelector doNotDeploy
        helm.chart helm.repo helm.version helm.releaseName helm.values helm.valuesFiles helm.valuesFrom
        helm.templateValues helm.disablePreProcess helm.skipSchemaValidation
        helm.force helm.takeOwnership helm.disableDNS
    """,
    harmless="""
        labels paused dependsOn rolloutStrategy targetRestrictions overrideTargets imageScans ignore overwrites
        serviceAccount forceSyncGeneration keepResources deleteCRDResources downstreamResources targetNamespace
        createNamespace deleteNamespace namespaceLabels namespaceAnnotations allowedTargetNamespaceSelector
        pollingInterval helmSecretName insecureSkipTLSVerify helmOpOptions
        helm.timeoutSeconds helm.maxHistory helm.waitForJobs helm.atomic helm.disableDependencyUpdate
    """,
    harmless_if_false="yaml.overlays",  # baselines know it by this whole path
)
_GIT_REPO = KnownKeys(
    honoured="repo branch revision paths bundles.base bundles.options targetNamespace correctDrift",
    harmless="""
        targets paused serviceAccount pollingInterval disablePolling forceSyncGeneration keepResources deleteNamespace
        clientSecretName helmSecretName helmSecretNameForPaths helmRepoURLRegex caBundle insecureSkipTLSVerify
        ociRegistrySecret webhookSecret imageScanInterval imageScanCommit
    """,
)


def add_settings(layers: Sequence[YamlNode], owner: DeployerObject | None, builder: ReleaseBuilder) -> None:
    """`layers` are the bundle's options and then its customizations. `owner` is its GitRepo or HelmOp."""

    def is_on(key: str) -> bool:
        return any(layer.at("helm", key).flag for layer in layers)

    repository = [owner.spec] if owner and owner.kind == "GitRepo" else []
    builder.unresolved += _OPTIONS.gaps_in([layer.value for layer in layers])
    builder.unresolved += _GIT_REPO.gaps_in([spec.value for spec in repository])
    corrections = [layer["correctDrift"] for layer in (*repository, *layers) if layer["correctDrift"]]
    replaces = is_on("force") or (bool(corrections) and corrections[-1]["force"].flag)
    patches = [layer.at("diff", "comparePatches").value for layer in layers]
    settings = builder.release().deployer_settings._replace(
        applies_with="client-side" if replaces or is_on("takeOwnership") else None,
        replaces_objects=replaces,
        compare_patches=tuple(patch for listed in patches if isinstance(listed, list) for patch in listed),
        resolves_hosts=not is_on("disableDNS"),
    )
    builder.set(deployer_settings=settings)
