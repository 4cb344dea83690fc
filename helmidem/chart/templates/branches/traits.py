"""What is sure about a volatile result whatever is drawn, and what each template function leaves of that."""

import re
import string
from collections.abc import Sequence
from enum import IntFlag, auto

from helmidem.chart.templates.syntax import Operand
from helmidem.chart.templates.volatile import FUNCTIONS


class Traits(IntFlag):
    """Facts about a volatile result, from which a test of it can be shown to have one answer."""

    NONE = 0
    FILLED = auto()  # whether it is empty does not depend on the draw
    SIZED = auto()  # nor does its length
    UNIQUE = auto()  # it holds too much chance to equal anything else
    WORDLIKE = auto()  # the characters that vary are those of base64
    SPELT = auto()  # two stand-ins differ in each character that can vary
    BOUNDED = auto()  # a number whose two stand-ins are its two extremes
    RISING = auto()  # it only grows, like the time and the revision
    SHUFFLED = auto()  # a list of which only the order varies


FILLED, SIZED, UNIQUE, WORDLIKE, SPELT, BOUNDED, RISING, SHUFFLED = Traits
OF_TEXT = FILLED | SIZED | UNIQUE | WORDLIKE | SPELT
_UNIQUE_FROM = 16  # random characters
_FEW = 5  # characters, of which two results may well have the same
_ALPHANUMERIC = string.ascii_letters + string.digits

_OF_STAND_IN = {
    **dict.fromkeys(("letters", "digits"), OF_TEXT & ~UNIQUE),
    **dict.fromkeys(("uuid", "bcrypt", "htpasswd"), OF_TEXT),
    **dict.fromkeys(("pair", "certificate", "key"), OF_TEXT & ~SIZED),
    "ciphertext": OF_TEXT & ~SPELT,
    "bytes": FILLED | SIZED | WORDLIKE,
    "shuffle": FILLED | SIZED,
    "integer": BOUNDED | WORDLIKE,
    "order": FILLED | SIZED | SHUFFLED | WORDLIKE,
    **dict.fromkeys(("now", "revision"), FILLED | RISING | WORDLIKE),
    **dict.fromkeys(("ago", "age", "date"), FILLED | WORDLIKE),
}


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


PRINTING = words(
    "print println printf cat toString toStrings quote squote join indent nindent "
    "toYaml toYamlPretty toToml toJson toPrettyJson toRawJson"
)
_HASHING = words("sha1sum sha256sum sha512sum adler32sum derivePassword")
RECODING = words("b64enc b64dec b32enc b32dec upper lower title swapcase urlquery html js buildCustomCert decryptAES")
_TRIMMING = words("trim nospace trimAll trimall trimPrefix trimSuffix replace")
_REPLACING = words("regexReplaceAll regexReplaceAllLiteral")
FORMATTING = words("date dateInZone date_in_zone htmlDate htmlDateInZone Format")
_CONVERTING = words("int int64 float64 atoi")
_KEEPING_ORDER = words("add add1 addf unixEpoch dateModify date_modify Add AddDate")
_KEEPING_EXTREMES = words("sub subf mul mulf div divf min max floor ceil round")
_RISING_PARTS = words("Unix UnixMilli UnixMicro UnixNano Year UTC Local")
_CYCLIC_PARTS = words("YearDay Month Day Weekday Hour Minute Second Nanosecond Hours Minutes Seconds")
_SORTABLE_DATE = re.compile(r"2006(\W?01(\W?02)?)?")


def of_call(function: str, arguments: Sequence[Operand]) -> Traits | None:
    """The traits of a volatile function's result. None for one that upgrades show in full, such as `lookup`."""
    traits = _OF_STAND_IN.get(FUNCTIONS[function].stand_in)
    if traits is not None and function.startswith("rand") and function != "randInt":
        traits |= UNIQUE if _numbers(arguments[:1]) >= [_UNIQUE_FROM] else Traits.NONE
        return traits & ~WORDLIKE if function == "randAscii" else traits
    return traits


def of_field(name: str, traits: Traits) -> Traits:
    """The traits of a field of a volatile result, such as a certificate's `.Key` or a time's `.Hour`."""
    if name in _CYCLIC_PARTS:
        return WORDLIKE
    return traits if name in _RISING_PARTS else traits & OF_TEXT


def as_text(traits: Traits) -> Traits:
    """The traits of a result once it is printed. A number is then never empty."""
    return traits & OF_TEXT & ~SPELT | FILLED if traits & (BOUNDED | SHUFFLED) else traits & OF_TEXT


def after(function: str, arguments: Sequence[Operand], traits: Traits) -> Traits | None:
    """The traits of a function's result, given those of its one volatile argument.

    None if the function may give one result for two stand-ins and another for a third.
    """
    literal = arguments[0].text if arguments and arguments[0].kind == "string" else None
    if function in PRINTING:
        is_cut = function == "printf" and (literal is None or "%." in literal)
        return as_text(traits) & ~UNIQUE if is_cut else as_text(traits)
    if function in _HASHING:
        return traits & UNIQUE | FILLED | SIZED | WORDLIKE
    if function in RECODING:
        return traits & OF_TEXT & ~SPELT & (~UNIQUE if function in ("upper", "lower", "title") else OF_TEXT)
    if function in _TRIMMING or function in _REPLACING or function in ("split", "splitList"):
        return _after_removing(function, literal, traits & ~UNIQUE if function.startswith("split") else traits)
    if function in ("trunc", "substr"):
        numbers = _numbers(arguments[:2])
        is_short = bool(numbers) and abs(numbers[-1] - sum(numbers[:-1])) <= _FEW
        is_short &= function == "trunc" or len(numbers) == 2
        return None if is_short else traits & OF_TEXT & ~UNIQUE
    if function in FORMATTING:
        return FILLED | WORDLIKE | (traits & RISING if _SORTABLE_DATE.fullmatch(literal or "") else 0)
    if function in _KEEPING_ORDER or (function in _CONVERTING and traits & (BOUNDED | RISING)):
        return traits & (BOUNDED | RISING | WORDLIKE) | (FILLED if traits & RISING else 0)
    if function in _KEEPING_EXTREMES and traits & BOUNDED:
        return traits & (BOUNDED | WORDLIKE)
    return None


def _after_removing(function: str, removed: str | None, traits: Traits) -> Traits | None:
    """What is left by a function that removes or replaces some text. Punctuation is no part of what varies."""
    if function in _REPLACING:
        return traits & FILLED if removed is not None and _spares_words(removed) else None
    if function in ("trim", "nospace") or (removed and is_punctuation(removed)):
        return traits & OF_TEXT if traits & WORDLIKE else traits & (FILLED | UNIQUE)
    return traits & (FILLED | WORDLIKE) if traits & UNIQUE and function in _TRIMMING else None


def is_punctuation(text: str) -> bool:
    return not re.search(r"[A-Za-z0-9+/]", text)


def _spares_words(pattern: str) -> bool:
    """Whether the pattern, as a string literal has it, is one class of characters with no letter or digit in it."""
    if not re.fullmatch(r"(\\{1,2}[Ws]|\[[^][]+\])\+?", pattern):
        return False
    try:
        return not re.search(pattern.replace("\\\\", "\\"), _ALPHANUMERIC)
    except re.error:
        return False


def _numbers(arguments: Sequence[Operand]) -> list[int]:
    return [int(word.text) for word in arguments if word.kind == "word" and re.fullmatch(r"-?[0-9]+", word.text)]
