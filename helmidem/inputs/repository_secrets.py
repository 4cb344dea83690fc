"""The Secrets that a repository's own files make, and the tools that they make them with."""

import re
from functools import cached_property
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.inputs.files import paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.deployed import DeployedObjects
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.manifests.needed_secrets import MAKER_KINDS, is_among, secrets_made_by
from helmidem.model.secrets import ANY_NAMESPACE, SecretId
from helmidem.support.boundary import repository_root

_TERRAFORM_SECRET = re.compile(rb'resource\s+"kubernetes_secret(?:_v1)?".*?\bname\s*=\s*"([\w.-]+)"', re.S)


def repository_of(file: str) -> Path:
    """The top of the file's git checkout. Without one it is the working directory, or else the file's own folder."""
    path = Path(file).resolve()
    return repository_root(path) or (Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)


class RepositorySecrets:
    """Reads the manifests of a whole repository as kustomize and Flux deploy them. It renders no chart."""

    def __init__(self, root: Path, session: Session) -> None:
        boundary = session.boundary
        self.root, self.file_cache = root, FileCache(boundary)
        found = paths.walk(root, boundary) if boundary.admits(root) else ()
        self._files = [file for file in found if boundary.admits(file) and not boundary.excludes(file)]
        self._objects = DeployedObjects(self._files, self.file_cache, Checkouts([root], session), session)

    @cached_property
    def makers(self) -> list[DeployerObject]:
        """The objects that are Secrets, or that a controller turns into Secrets."""
        return self._objects.of_kinds(*MAKER_KINDS)

    def makes(self, secret: SecretId) -> bool:
        return is_among(secret, self._made)

    @cached_property
    def _made(self) -> set[SecretId]:
        made = {secret for maker in self.makers for secret in secrets_made_by(maker.root.map)}
        for file in self._files:
            if file.suffix in (".tf", ".tofu"):
                names = _TERRAFORM_SECRET.findall(self.file_cache.read(file))
                made |= {SecretId(name.decode(), ANY_NAMESPACE) for name in names}
        return made
