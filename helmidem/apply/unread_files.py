"""Whether a file that helmidem could not make releases of may read a values file. When in doubt, it may."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from helmidem.model.release import DEFAULT_RELEASE, Release
from helmidem.support import files
from helmidem.support.boundary import repository_root
from helmidem.support.errors import HelmidemError
from helmidem.support.text import text_of

_HELMFILE = re.compile(r"(?m)^(releases|helmfiles|bases):")
_NAMES_ANY_FILE = re.compile(r"(?m)\{\{|^(helmfiles|bases):")  # in a helmfile: by a template, or through another file
_COMPUTED = re.compile(r"\$?\{\{.*?\}\}|\$?\{[\w:,.-]+\}|\$\(.*?\)|\$[\w@<]+|%s")
_PATH = re.compile(r"[\w.*?/@+~-]+")


def may_read(unread: Path, values_file: Path, release: Release) -> bool:
    """Whether `unread` may hand the values file to another release than this one."""
    try:
        text = text_of(files.read(unread))
    except HelmidemError:
        return True
    if _HELMFILE.search(text):
        return bool(_NAMES_ANY_FILE.search(text)) or _names(text, unread, values_file)
    return _names(text, unread, values_file) and not _may_be_the_script_of(release, text)


def _may_be_the_script_of(release: Release, text: str) -> bool:
    """A release that the command line describes is deployed by something, such as `helm upgrade` in a Makefile."""
    names = set(re.findall(r"\bhelm[)}]? (?:install|upgrade)(?: --install| -i)? +(\S+)", text))
    is_its_name = names == {release.name} or (release.name == DEFAULT_RELEASE and len(names) == 1)
    return not release.origin and is_its_name


def _names(text: str, unread: Path, values_file: Path) -> bool:
    """Whether a path in the text may lead to the values file, whatever folder it starts from."""
    folders = {unread.parent, repository_root(unread.resolve()) or unread.parent}
    wanted = values_file.resolve()
    if values_file.name in text and not _PATH.fullmatch(values_file.name):
        return True
    for path in set(_PATH.findall(_COMPUTED.sub("*", text))):
        if _may_end(wanted, path) or any(_is_link_to(wanted, folder / path) for folder in folders):
            return True
    return False


def _may_end(file: Path, path: str) -> bool:
    """Whether the path, in which `*` is whatever is computed, fits the end of the file's."""
    *folders, name = path.split("/")
    fixed = re.split(r"(?:^|/)(?:\.{1,2}|[^/]*\*[^/]*)(?=/|$)", "/".join(folders))[-1].strip("/")
    is_path = bool(fixed) or not name.endswith("*")  # "$1" and "v$VERSION" may be anything, and are taken for none
    return is_path and fnmatchcase(file.name, name) and (not fixed or str(file.parent).endswith(f"/{fixed}"))


def _is_link_to(file: Path, path: Path) -> bool:
    try:
        return path.samefile(file)
    except OSError:
        return False
