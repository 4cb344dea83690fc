"""Notes on the Secrets that a release of a repository needs, and that nothing there makes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.inputs.repository_secrets import RepositorySecrets, repository_of
from helmidem.manifests.needed_secrets import is_among
from helmidem.model.outcome import Outcome
from helmidem.model.secrets import SecretNeed
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of


def with_notes_on_unmade_secrets(outcomes: Sequence[Outcome], session: Session) -> list[Outcome]:
    """Add the notes. A repository is read only if no release of the run makes a Secret that one of them needs."""

    @cache
    def repository(root: Path) -> RepositorySecrets:
        return RepositorySecrets(root, session)

    def notes_on(outcome: Outcome) -> list[str]:
        release = outcome.release
        if not release.origin or release.kubectl or not outcome.secrets.needed:
            return []
        neighbours = (other for other in outcomes if other.release.cluster == release.cluster)
        made = {secret for other in neighbours for secret in other.secrets.made}
        needs = [need for need in outcome.secrets.needed if not is_among(need.secret, made)]
        root = repository_of(release.origin.file)
        try:
            return [_note(need) for need in needs if not repository(root).makes(need.secret)]
        except (HelmidemError, OSError):  # a note is not worth the run
            return [f"{_use(need)}; the repository could not be searched for what makes it" for need in needs]

    return [replace(outcome, notes=(*outcome.notes, *notes_on(outcome))) for outcome in outcomes]


def _use(need: SecretNeed) -> str:
    name, namespace = need.secret
    return f"the Secret {name} in the namespace {namespace} is needed by {some_of(need.users)}"


def _note(need: SecretNeed) -> str:
    return f"{_use(need)}, and no file of the repository and no checked release makes it"
