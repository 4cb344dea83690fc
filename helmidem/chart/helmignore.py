"""Which files of a chart's folder Helm reads."""

import io
import json
import re
import tarfile
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from helmidem.chart.pack import pack
from helmidem.chart.tree import Chart
from helmidem.support.errors import ProgramError
from helmidem.tools.helm import Helm

_PLAIN_RULE = re.compile(r"(?!.*\*\*)[\w.*~/-]+")
# What Helm renders or installs, a subchart itself, and the files that decide about those.
_DECISIVE = re.compile(r"(.*/)?((templates|crds)(/.*)?|charts(/[^/]*)?|(Chart|values|requirements)\.yaml)")


class Helmignore:
    """Applies plain rules to a chart's other files, which spares reading them. Helm decides about all the rest."""

    def __init__(self, content: bytes) -> None:
        lines = [line.strip(" \t\r") for line in content.decode("utf-8-sig", errors="replace").split("\n")]
        rules = [line for line in lines if line and not line.startswith("#")]
        self._plain = [rule for rule in rules if _PLAIN_RULE.fullmatch(rule)]
        self.needs_helm = len(self._plain) < len(rules)

    def skips(self, path: str, is_folder: bool) -> bool:
        if fnmatchcase(path, "templates/.?*") and path.count("/") == 1:  # Helm's own rule
            return True
        if not any(_matches(rule, path, is_folder) for rule in self._plain):
            return False
        if _DECISIVE.fullmatch(path):
            self.needs_helm = True
            return False
        return True


def _matches(rule: str, path: str, is_folder: bool) -> bool:
    if rule.endswith("/") and not is_folder:
        return False
    rule = rule.removesuffix("/")
    if "/" not in rule:
        return fnmatchcase(path.rpartition("/")[2], rule)
    rule = rule.removeprefix("/")
    return rule.count("/") == path.count("/") and fnmatchcase(path, rule)


def read_by_helm(helm: Helm, helmignore: bytes, paths: Collection[str]) -> set[str]:
    """Ask Helm which of these paths .helmignore leaves in the chart.

    Helm packages a chart of the same paths, in which each file holds nothing but its number.
    """
    folder, listed = helm.new_folder(), list(paths)
    for number, path in enumerate(listed):
        file = folder / "chart" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_numbered(path, number))
    (folder / "chart" / ".helmignore").write_bytes(helmignore)
    try:
        helm.run("package", f"--destination={folder}", "--", str(folder / "chart"), about="to apply .helmignore")
    except ProgramError as error:
        raise ProgramError(f".helmignore: {error}") from None
    contents = _contents(next(folder.glob("*.tgz")).read_bytes())
    numbers = {int(number) for content in contents.values() for number in re.findall(rb"helmidem-(\d+)", content)}
    # Helm writes these anew, or not at all, and only reads them for what the chart's other files say too.
    rewritten = (path for path in listed if path.endswith((".lock", "requirements.yaml", ".helmignore")))
    return {listed[number] for number in numbers}.union(rewritten)


def _numbered(path: str, number: int) -> bytes:
    metadata = json.dumps({"apiVersion": "v2", "name": f"helmidem-{number}", "version": "1.0.0"}).encode()
    if path.endswith(".tgz"):
        return pack(Chart({"Chart.yaml": metadata}))
    if path.endswith((".lock", "requirements.yaml")):
        return b"{}"
    return metadata


def _contents(archive: bytes) -> Mapping[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as packed:
        return {member.name: file.read() for member in packed if (file := packed.extractfile(member))}
