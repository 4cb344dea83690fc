"""Every guess that the search makes from the name of a value. A guess says what to try first; the judge decides."""

import re
from enum import Enum

from helmidem.model.setting_path import SettingPath
from helmidem.support.credential_names import KEY_MATERIAL


class Guess(Enum):
    """What a value seems to be: a pattern, for the last so many keys of its path, in lower case and joined by dots."""

    UNRELATED = (
        2,
        r"^enabled$|(?<!secretname)(?<!secret\.name)override$"
        r"|(^|\.)(namespace|clusterdomain|kubeversion|storageclass|(image)?registry|tag|digest)$",
    )
    CREDENTIAL = 1, KEY_MATERIAL.pattern
    AMONG_CREDENTIALS = 2, r"^(secrets|passwords|credentials|keys|tokens)\."
    SECRET_NAME = (
        2,
        r"(existing|external|custom|from|tls|cert\w*|\bca)\w*secrets?$|secret(key)?\.?(name|ref)(\.name)?$"
        r"|(existing\w*|secret)\.name$|secret\.?nameoverride$|existing\w*(config(map)?|cm)$|configmapname$|existing$",
    )
    SECRET_KEY = 2, r"(secret|existing)\w*[a-z]key(name)?$|secretkeys\.\w+$|keymapping|(existing\w*|ref)\.\w*key$"
    ABOUT_A_SECRET = 2, r"^(?!.*pull).*(secret|existing|password|credential)"
    CERTIFICATE = 1, r"cert(ificate)?$|crt$|bundle$|pem$|ca$"
    CA_BUNDLE = 1, r"cabundle$"
    KEY = 1, r"key"
    SCHEDULE = 1, r"(schedule|cron)$"
    ISSUER_REFERENCE = 1, r"issuerref$"
    ISSUER = 2, r"issuer(ref)?\.?(name)?$"
    ISSUER_KIND = 2, r"issuer.*kind$"
    ISSUER_GROUP = 2, r"issuer.*group$"
    # Switches. These are held against a switch's own key, or against the key above an `enabled`.
    PROTECTS = 2, r"(auth\w*|tls|ssl|https|secur\w*|encrypt\w*|rbac|verif\w*|password|token|policy)(\.?enabled?)?$"
    WEAKENS = (
        2,
        r"allow|insecure|anonymous|unsafe|plaintext|(disable|skip)\w*(auth|tls|ssl|sec|verif|valid|check|cert)"
        r"|(auth|tls|ssl|verif\w*)\.?(skip|disable)|^no(auth|tls|ssl)|dev(?!ice)|diagnostic",
    )
    CERT_MANAGER = 2, r"cert-?manager"
    HANDS_OVER = 2, r"existing|external(secrets?)?(\.enabled?)?$|(own|provided|custom|manual)\w*(secret|cert|tls)|^byo"
    GENERATES = 2, r"generat|create|self-?sign|auto|random"
    # The settings of a mode, such as `method: cronJob`.
    MODE_OFF = 1, r"^(none|no|off|false|disabled?|plain(text)?|insecure|http|trust|anonymous)$"
    MODE_SECRET = 1, r"secret|existing|external|manual"
    MODE_JOB = 1, r"job"

    def __init__(self, keys: int, pattern: str) -> None:
        self._keys = keys
        self._pattern = pattern

    def fits(self, path: SettingPath) -> bool:
        names = [key for key in path if isinstance(key, str)]
        return bool(re.search(self._pattern, ".".join(names[-self._keys :]).lower()))


def name_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)]


def is_named_like_a_switch(path: SettingPath) -> bool:
    """For a value that has no default to tell by."""
    pattern = r"^(enabled?|create|external)$|^(use|create|enable|generate)[A-Z]"
    return bool(re.search(pattern, str(path[-1])))


def switch_name(path: SettingPath) -> SettingPath:
    """The keys that say what a switch does."""
    return path[-2:] if str(path[-1]).lower().startswith("enable") else path[-1:]
