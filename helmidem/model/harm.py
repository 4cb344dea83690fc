"""Why a change that makes a release stable is refused all the same."""

from enum import Enum, IntEnum
from typing import NamedTuple


class Cure(IntEnum):
    """What could make the settings harmless; the worst first."""

    NONE = 0
    ANOTHER_FORM = 1  # of a placeholder
    COMPANION = 2  # one more value beside them


class HarmKind(Enum):
    """A kind of harm, with its cure and the sentence that tells the user of it."""

    DROPS_OBJECT = Cure.NONE, "{object} would be deleted"
    CHANGES_MORE = Cure.NONE, "{object} would also change in {place}"
    LOSES_MORE = Cure.NONE, "{object} would lose {place}"
    EXPOSES = Cure.NONE, "{object} would show in the clear what only a Secret holds now"
    MERGES = Cure.NONE, "{object} would get the same value in {place}, where they differ now"
    ONLY_RENAMES = Cure.NONE, "the chart would go on making {object}, under this new name"
    NAME_UNUSED = Cure.NONE, "nothing would use {object}"
    ADDS_A_FAULT = Cure.NONE, "{object} would get a fault of its own ({place})"
    KEEPS_A_JOB = Cure.COMPANION, "{object} would stay for good, and would then refuse the next new image"
    REFUSED_UPGRADE = Cure.NONE, "the upgrade would be refused, since {object} cannot change in {place}"
    SPLITS_CERTIFICATE = Cure.NONE, "only part of a certificate, its key and its CA would stay the same"
    ONLY_TESTED = Cure.NONE, "the chart only tests whether {place} is set, so your value would not be used"
    ANSWERS_FOR_THE_USER = Cure.NONE, "{place} only confirms what the chart asks before an upgrade, which is up to you"
    TAKEN_FOR_A_NAME = Cure.ANOTHER_FORM, "{object} would take the value for the name of a Secret"
    TAKEN_FOR_THE_SECRET = Cure.ANOTHER_FORM, "{object} would hold the name of a Secret in {place}, not its content"
    INVALID_NAME = Cure.ANOTHER_FORM, "{object} would have an invalid name or label in {place}"
    NOT_BASE64 = Cure.ANOTHER_FORM, "{object} would have text that is not base64 in {place}"
    EMPTIES_REFERENCE = Cure.COMPANION, "{object} would name no Secret for {place}"
    NAMES_NO_KEY = Cure.COMPANION, "{object} would name a Secret without a key"
    NOBODY_MAKES = Cure.COMPANION, "{object} would need {place}, which nothing makes"
    EMPTIES = Cure.COMPANION, "{object} would have nothing in {place}"
    LOSES_CA = Cure.COMPANION, "{object} would lose the CA in {place}"
    STRANDS_A_COPY = Cure.COMPANION, "{object} would lose the generated value in {place}"
    NO_SUCCESSOR = Cure.COMPANION, "{object} would lose {place}, and nothing would take its place"
    FIXED_CREDENTIAL = Cure.COMPANION, "{object} would have a value that anyone can know in {place}, not a random one"
    DENIES_ACCESS = Cure.COMPANION, "{object} would go on allowing the Secret {place}, and not the new one"
    SPLITS = Cure.COMPANION, "{object} would no longer get the same value in {place}"

    def __init__(self, cure: Cure, sentence: str) -> None:
        self.cure = cure
        self.sentence = sentence


class Harm(NamedTuple):
    """One harm, and the object that it is done to."""

    kind: HarmKind
    object_kind: str
    name: str
    pointer: str = ""
    source: str = ""  # the template that writes the field at fault
    landmark: str = ""  # a word of that template near the harm: the field's key, or a volume's name
    value: str = ""  # the text or name at fault; it may be secret
    place: str = ""  # in words, as in "the variable DATABASE_URL"

    @property
    def reason(self) -> str:
        """The harm in words. It names objects and places, and never what they hold."""
        return self.kind.sentence.format(object=f"{self.object_kind}/{self.name}", place=self.place or self.pointer)
