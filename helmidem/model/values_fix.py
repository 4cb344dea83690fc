"""A fix by values, as data: its settings, and what it takes over from an installed release."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from helmidem.model.findings import Finding
from helmidem.model.fix import Rehearsal
from helmidem.model.gap import Gap
from helmidem.model.setting_path import SettingPath


class Role(Enum):
    """What a setting's value is to the user."""

    SWITCH = auto()  # right as it stands
    PLACEHOLDER = auto()  # made up: the user's own password, certificate or text must take its place
    HANDOVER = auto()  # a switch after which the chart's own Secret is the user's, under the same name
    SECRET_NAME = auto()  # of a Secret or ConfigMap that the user makes; any unused name will do
    ISSUER = auto()  # made up: the user's own cert-manager issuer must take its place


class Setting(NamedTuple):
    """One value of a fix."""

    path: SettingPath
    value: Any
    role: Role = Role.SWITCH
    format: str = ""  # what must take a placeholder's place, as in "64 hexadecimal characters"
    fallbacks: tuple[Setting, ...] = ()  # other forms, for the search to try if the chart will not take this one
    is_from_the_user: bool = False  # the user's own value has taken the placeholder's place

    @property
    def is_supplied(self) -> bool:
        """Whether the value is a placeholder for something of the user's own."""
        return self.role not in (Role.SWITCH, Role.HANDOVER)


class StoredKey(NamedTuple):
    """A key of a Secret or ConfigMap of the installed release."""

    kind: str
    name: str
    namespace: str
    key: str
    is_empty: bool = False  # as the chart renders it


class RenderedField(NamedTuple):
    """A field of an object of the installed release."""

    kind: str
    name: str
    namespace: str
    pointer: str
    group: str = ""


class RequiredSecret(NamedTuple):
    """A Secret or ConfigMap that a fix leaves to the user."""

    kind: str
    name: str
    namespace: str
    keys: Mapping[str, StoredKey | None]  # each with where its value is now; None: the release has none to copy
    is_adopted: bool = False  # it is the chart's own until now, and must outlive the upgrade that drops it

    @property
    def secret_type(self) -> str | None:
        """The type that its keys call for, if that is not Opaque."""
        types = {"kubernetes.io/tls": {"tls.crt", "tls.key"}, "kubernetes.io/dockerconfigjson": {".dockerconfigjson"}}
        return next((name for name, keys in types.items() if self.kind == "Secret" and keys <= self.keys.keys()), None)


class CurrentValue(NamedTuple):
    """Where an installed release holds the value that must take a placeholder's place."""

    setting: SettingPath
    source: StoredKey | RenderedField
    is_part: bool = False  # of a longer text there
    as_base64: bool = False  # the chart wants it as a Secret stores it


class CopiedCertificate(NamedTuple):
    """A certificate that the chart generated, and that nothing renews once it is the user's."""

    source: StoredKey
    days: int  # for which it was made


@dataclass(frozen=True, kw_only=True)
class CarryOver:
    """What a fix takes over from an installed release, and what it cannot."""

    secrets: tuple[RequiredSecret, ...] = ()
    values: tuple[CurrentValue, ...] = ()
    passwords: tuple[SettingPath, ...] = ()  # the placeholders that stand for a credential
    kept: tuple[RenderedField, ...] = ()  # credentials that keep their value, here or in one of `secrets`
    lost: tuple[RenderedField, ...] = ()  # credentials that change once
    dropped: tuple[RenderedField, ...] = ()  # generated keys that nothing reads, and that go
    certificates: tuple[CopiedCertificate, ...] = ()
    refused: tuple[RenderedField, ...] = ()  # immutable fields that the fix sets


class Controller(Enum):
    """Something that must run in the cluster for a fix to work."""

    CERT_MANAGER = auto()
    CERT_MANAGER_WITH_ISSUER = auto()
    EXTERNAL_SECRETS = auto()


class Formality(NamedTuple):
    """Values that only get the chart past its own refusal to upgrade."""

    paths: tuple[SettingPath, ...]
    deployers: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ValuesFix:
    """Settings, and what the assessment of the release with them found."""

    settings: tuple[Setting, ...]
    values: Mapping[str, Any]  # the settings as a values file; a list that holds one is there whole
    stops: frozenset[str]  # ids of the release's findings that are gone
    leaves: tuple[Finding, ...] = ()  # what the proof still found
    unchecked: tuple[Gap, ...] = ()  # what the proof could not find out
    controllers: tuple[Controller, ...] = ()
    formalities: tuple[Formality, ...] = ()
    additions: tuple[str, ...] = ()  # the objects, variables and files that it adds, in words
    carry_over: CarryOver = CarryOver()
    alternatives: tuple[ValuesFix, ...] = ()
    rehearsal: Rehearsal | None = None
