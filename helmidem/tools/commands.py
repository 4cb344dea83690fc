"""How Helm is called."""

from collections.abc import Iterable
from pathlib import Path

# A render is too short to gain from collecting garbage, and its result must not hang on the user's time zone.
_ENVIRONMENT = {"GOGC": "off", "GOMEMLIMIT": "512MiB", "TZ": "UTC", "HELM_DEBUG": "false"}
# Helm spends a third of its start on loading kubectl's help texts, which a render never prints. The French set is tiny.
# No system has a locale of this name, so a wrapper script's messages do not turn French.
QUICK_START = {"LC_MESSAGES": "fr_FR.none"}
VERSION = ("version", "--template", "{{.Version}}")


def environment(command: str) -> dict[str, str]:
    """What is added to the user's for one of Helm's commands. Those that may run a plugin keep the user's language."""
    return _ENVIRONMENT | QUICK_START if command in ("template", "version") else _ENVIRONMENT


def template(
    chart: Path, name: str = "release-name", namespace: str = "default", flags: Iterable[str] = ()
) -> tuple[str, ...]:
    """The defaults are Helm's own. An absolute path is never taken for a flag or for a repository's chart."""
    return "template", f"--namespace={namespace}", *flags, "--", name, str(chart.absolute())
