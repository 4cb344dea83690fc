"""Reads how helmfile compares and applies a release, and names the keys and flags that are not read."""

from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.values.known_keys import KnownKeys
from helmidem.model.gap import Gap
from helmidem.model.release import ApplyMethod, DeployerSettings
from helmidem.tools.helm import Helm

Flags = dict[str, str]

# The keys of a release and of `helmDefaults`, as of helmfile 1.5 and the additions after it.
_KEYS = KnownKeys(
    honoured="""
        name namespace chart directory version devel plainHttp kubeContext kubeVersion apiVersions
        installed installedTemplate condition conditionTemplate inherit
        values valuesTemplate valuesPathPrefix secrets set setString setTemplate missingFileHandler
        skipSchemaValidation disableValidation enableDNS force forceConflicts serverSide takeOwnership
        args diffArgs syncArgs
    """,
    harmless="""
        description labels needs hooks unitTests chartPath forceGoGetter missingFileHandlerConfig
        verify verifyTemplate keyring insecureSkipTLSVerify skipDeps skipRefresh skipCRDs templateArgs
        wait waitTemplate waitRetries waitForJobs timeout atomic rollbackOnFailure cleanupOnFail updateStrategy
        recreatePods historyMax createNamespace reuseValues adopt forceNamespace syncReleaseLabels postRendererArgs
        cascade deleteWait deleteTimeout suppressDiff suppressOutputLineRegex
        disableOpenAPIValidation disableValidationOnInstall disableAutoDetectedKubeVersionForDiff
        trackMode trackTimeout trackLogs trackFailedLogs trackKinds trackResources trackFailOnError skipKinds
        helmStuckGrace kubedogQPS kubedogBurst
    """,
)
# The flags of `helm upgrade` and of helm-diff. What helm-diff suppresses still counts as a change.
_FLAGS = KnownKeys(
    honoured="""
        --dry-run --disable-validation --no-hooks --three-way-merge --normalize-manifests --take-ownership
        --force --force-replace --force-conflicts --server-side --enable-dns --skip-schema-validation
    """,
    harmless="""
        --context -C --output --color --no-color --suppress --suppress-secrets -q --suppress-output-line-regex
        --show-secrets --show-secrets-decoded --find-renames -D --strip-trailing-cr --detailed-exitcode
        --allow-unreleased --install --disable-openapi-validation --debug --description --labels --hide-notes
        --wait --wait-for-jobs --timeout --atomic --rollback-on-failure --cleanup-on-fail --history-max --recreate-pods
        --create-namespace --skip-crds --dependency-update --render-subchart-notes --verify --keyring
        --reset-values --reuse-values --reset-then-reuse-values --insecure-skip-tls-verify --ca-file --plain-http
        --kubeconfig --kube-context --kube-insecure-skip-tls-verify --burst-limit --qps
    """,
)
_FORCE_IN_HELM_4 = (
    "it is judged as a release that Helm 3 installed: with `force`, Helm 4 refuses to upgrade one that it applied "
    'server-side. Set serverSide: "false", or use forceConflicts'
)


class ReleaseSettings:
    """A release's settings, with `helmDefaults` behind them."""

    def __init__(self, entry: YamlNode, state: YamlNode) -> None:
        self._entry, self._defaults = entry, state["helmDefaults"]
        self._diff, self._sync = self._flags("args", "diffArgs"), self._flags("args", "syncArgs")

    def __getitem__(self, key: str) -> YamlNode:
        return self._defaults[key] if self._entry[key].value is None else self._entry[key]

    def _flags(self, *keys: str) -> Flags:
        """Collect each flag with its value, which is "true" where it has none."""
        flags: Flags = {}
        name = ""
        for word in " ".join(text for key in keys for text in self._defaults[key].texts).split():
            if word.startswith("-"):
                name, _, value = word.partition("=")
                flags[name] = value or "true"
            elif name:
                flags[name], name = word, ""
        return flags

    def gaps(self) -> list[Gap]:
        # helmfile prints the settings that are not set too, as false or 0.
        stated: dict[str, Any] = {
            key: value for key in self._defaults.map | self._entry.map if (value := self[key].value)
        }
        return _KEYS.gaps_in(stated) + _FLAGS.gaps_in(self._diff | self._sync)

    def notes(self, helm: Helm) -> list[str]:
        return [_FORCE_IN_HELM_4] if self._replaces and self._server_side != "false" and helm.major >= 4 else []

    @property
    def _server_side(self) -> str:
        return self._sync.get("--server-side") or self["serverSide"].text

    @property
    def skips_schema(self) -> bool:
        return self["skipSchemaValidation"].flag or _is_on(self._sync, "--skip-schema-validation")

    def for_deployer(self, helm: Helm) -> DeployerSettings:
        parses = self["takeOwnership"].flag or _is_on(
            self._diff, "--three-way-merge", "--take-ownership", "--normalize-manifests"
        )
        return DeployerSettings(
            disabled_hooks=frozenset(("install", "upgrade") if _is_on(self._sync, "--no-hooks") else ()),
            compares_with_lookup=self._diff_has_lookup(helm),
            applies_with=self._apply_method(),
            replaces_objects=self._replaces,
            compares="objects" if parses else None,
            compares_hooks=not _is_on(self._diff, "--no-hooks"),
            resolves_hosts=self["enableDNS"].flag or _is_on(self._diff | self._sync, "--enable-dns"),
        )

    @property
    def _replaces(self) -> bool:
        return self["force"].flag or _is_on(self._sync, "--force", "--force-replace")

    def _apply_method(self) -> ApplyMethod | None:
        # Helm replaces objects only where it does not apply them server-side.
        if self._server_side == "false" or self._replaces:
            return "client-side"
        if self["forceConflicts"].flag or _is_on(self._sync, "--force-conflicts"):
            return "forced-server-side"
        return "server-side" if self._server_side == "true" else None

    def _diff_has_lookup(self, helm: Helm) -> bool | None:
        """Tell whether helm-diff renders against the cluster. None where the helmfile leaves that as it is."""
        mode = self._diff.get("--dry-run", "none")
        validates = not (self["disableValidation"].flag or _is_on(self._diff, "--disable-validation"))
        if mode == "server":
            return validates or helm.major == 3
        return None if validates and mode == "none" else False


def _is_on(flags: Flags, *names: str) -> bool:
    return any(flags.get(name, "false") != "false" for name in names)
