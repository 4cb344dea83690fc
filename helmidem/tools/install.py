"""Where Helm comes from: --helm, HELM_BIN, PATH, or a pinned copy in the user's cache."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from helmidem.support.errors import HelmidemError

PINNED_VERSION = "4.2.0"
_FINISHED = ".finished"


def find_helm(chosen: str | None = None) -> str:
    return installed_helm(chosen) or install_helm()


def installed_helm(chosen: str | None = None) -> str | None:
    if named := chosen or os.environ.get("HELM_BIN"):
        if found := shutil.which(named):
            return str(Path(found).absolute())
        raise HelmidemError(f"{'--helm' if chosen else 'HELM_BIN'} names {named}, which is not a program that can run")
    own = cache_folder() / f"helm-{PINNED_VERSION}"
    return shutil.which("helm") or (str(own / "bin" / "helm") if (own / _FINISHED).exists() else None)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "helmidem"


def install_helm(version: str = PINNED_VERSION) -> str:
    try:
        return str(install(f"kubernetes-helm={version}", cache_folder() / f"helm-{version}") / "helm")
    except HelmidemError as error:
        raise HelmidemError(f"no Helm to be had: {error}. Install Helm 3 or 4, or name one with --helm") from None


def install(package: str, prefix: Path) -> Path:
    """Install a conda-forge package once, however many processes ask at the same time. Returns its bin folder."""
    finished = prefix / _FINISHED
    if not finished.exists():
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with (prefix.parent / f"{prefix.name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not finished.exists():
                    print(f"helmidem: installing {package} from conda-forge in {prefix}", file=sys.stderr)
                    shutil.rmtree(prefix, ignore_errors=True)
                    _download(package, prefix)
                    finished.touch()
        except Exception as error:  # py-rattler's errors have no common base
            reason = str(error).strip().partition("\n")[0]
            raise HelmidemError(f"installing {package} from conda-forge failed ({reason})") from None
    return prefix / "bin"


def _download(package: str, prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        cache = prefix.parent / "packages"
        records = await rattler.solve(
            ["conda-forge"],
            [package],
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache, show_progress=False)

    asyncio.run(solve_and_install())
