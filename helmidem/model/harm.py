"""Why settings that hold a release still are refused all the same."""

from enum import Enum, IntEnum
from typing import NamedTuple


class Cure(IntEnum):
    """What could make the settings harmless; the worst first."""

    NONE = 0
    ANOTHER_FORM = 1  # of a placeholder
    COMPANION = 2  # one more value beside them


class HarmKind(Enum):
    """A kind of harm, with its cure and its line in the log."""

    DROPS_OBJECT = Cure.NONE, "drops an object"
    REPLACES_OBJECT = Cure.NONE, "replaces an object with one of another name"
    DROPS_CONTAINER = Cure.NONE, "drops a container"
    DROPS_WEBHOOK = Cure.NONE, "drops a webhook"
    CHANGES_MORE = Cure.NONE, "also changes a field that does not move"
    ONLY_RENAMES = Cure.NONE, "only renames what the chart makes"
    NAME_UNUSED = Cure.NONE, "names a Secret that nothing uses"
    ADDS_A_FAULT = Cure.NONE, "brings a fault of its own"
    KEEPS_A_JOB = Cure.NONE, "makes a Job permanent, which then refuses the next change"
    SPLITS_CERTIFICATE = Cure.NONE, "pins only part of a certificate, its key and its CA"
    ONLY_TESTED = Cure.NONE, "is only tested, so the user's own value would not be used"
    TAKEN_FOR_A_NAME = Cure.ANOTHER_FORM, "is taken for a Secret's name"
    TAKEN_FOR_THE_SECRET = Cure.ANOTHER_FORM, "is taken for the secret itself"
    INVALID_NAME = Cure.ANOTHER_FORM, "gives an invalid name or label"
    NOT_BASE64 = Cure.ANOTHER_FORM, "is not base64"
    EMPTIES_REFERENCE = Cure.COMPANION, "leaves a reference without a name"
    LOSES_REFERENCE = Cure.COMPANION, "takes a Secret or ConfigMap from its user"
    NAMES_NO_KEY = Cure.COMPANION, "names a Secret without a key"
    NOBODY_MAKES = Cure.COMPANION, "needs something that nobody is told to make"
    EMPTIES = Cure.COMPANION, "empties a field"
    LOSES_CA = Cure.COMPANION, "drops a caBundle"
    STRANDS_A_COPY = Cure.COMPANION, "takes a credential out of a text whose reader gets it no other way"
    DROPS_A_KEY = Cure.COMPANION, "drops a generated key of a Secret"
    NO_SUCCESSOR = Cure.COMPANION, "drops a Secret, and nothing takes its place"
    FIXED_CREDENTIAL = Cure.COMPANION, "leaves a secret that is not the user's own"

    def __init__(self, cure: Cure, summary: str) -> None:
        self.cure = cure
        self.summary = summary


class Harm(NamedTuple):
    """One harm, and the object that it is done to."""

    kind: HarmKind
    object_kind: str
    name: str
    pointer: str = ""
    source: str = ""  # the object's template
    landmark: str = ""  # a word of that template near the harm: the field's key, or a volume's name
    value: str = ""  # the text or name at fault; it may be secret
