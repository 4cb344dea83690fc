"""What stands in for each volatile call: template text that Helm evaluates, with the call's arguments as its dot.

A draw is 0, 1 or 2 for three fixed results of the real one's shape, or FRESH for another on each call.
"""

import hashlib
import json
import string
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from helmidem.chart.templates.first_template import moving_release
from helmidem.chart.templates.key_pairs import certificate_and_key
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.volatile import FUNCTIONS

FRESH = -1
_TEXT_LENGTH = 64


class Pin(NamedTuple):
    """What one site answers in one experiment."""

    body: str
    marks: tuple[str, ...] = ()  # text that it puts out, or the start of it, by which it can be recognised
    shared: str = ""  # a definition that the body needs
    api_versions: tuple[str, ...] = ()  # what the cluster must serve


def offline_pin(site: Site, draw: int) -> Pin:
    if site.volatile.kind == "clock":
        return clock_pin(site, instant(draw))
    return _pin(site.function, site.volatile.stand_in, site.index, draw)


@lru_cache(maxsize=4096)
def _pin(function: str, stand_in: str, index: int, draw: int) -> Pin:
    return _BUILDERS[stand_in](function, index, draw)


def _seeded(alphabet: str, index: int, draw: int) -> str:
    """Text of its own for each site, which differs from the site's other draws in every character."""
    seed = hashlib.shake_128(b"%d" % index).digest(2 * _TEXT_LENGTH)
    strides = (1 + byte % (len(alphabet) // 2 - 1) for byte in seed[_TEXT_LENGTH:])
    return "".join(
        alphabet[(byte + draw * stride) % len(alphabet)] for byte, stride in zip(seed, strides, strict=False)
    )


def _characters(function: str, index: int, draw: int) -> Pin:
    if draw == FRESH:
        return Pin(f"{{{{ {function} (first .) }}}}")
    if function == "randNumeric":  # draws 0 and 1 are 11…1 apart, so a `mod` seldom makes them equal
        text = "".join(str((int(digit) + draw) % 10) for digit in _seeded("1234567", index, 0))
    else:  # a leading letter keeps YAML from seeing a number
        alphabet = string.ascii_letters if function == "randAlpha" else string.ascii_letters + string.digits
        text = _seeded(string.ascii_lowercase, index, draw)[0] + _seeded(alphabet, index, draw)[1:]
    encode = " | b64enc" if function == "randBytes" else ""
    repeats = f"(int (add1 (div $n {_TEXT_LENGTH})))"
    return Pin(f"{{{{ $n := max 0 (first .) | int }}}}{{{{ repeat {repeats} `{text}` | trunc $n{encode} }}}}", (text,))


def _uuid(function: str, index: int, draw: int) -> Pin:
    if draw == FRESH:
        return Pin("{{ uuidv4 }}")
    digits = _seeded("0123456789abcdef", index, draw)
    text = f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:32]}"
    return Pin(text, (text,))


def _integer(function: str, index: int, draw: int) -> Pin:
    low, high = "(first .)", "(sub (last .) 1)"
    # An odd distance from the low end, so that a `mod 2` shows.
    middle = f"min {high} (add {low} 1 (mul 2 (div (sub {high} {low}) 4)))"
    return Pin(f"{{{{ {(low, high, middle, 'randInt (first .) (last .)')[draw]} }}}}")


_AS_IS, _REVERSED, _ROTATED = "$items", "reverse $items", "append (rest $items) (first $items)"


def _shuffle(function: str, index: int, draw: int) -> Pin:
    items = (_AS_IS, _ROTATED, _REVERSED, "splitList `` (shuffle .)")[FRESH if draw == FRESH else draw % 3]
    return Pin(f"{{{{ with first . }}}}{{{{ $items := splitList `` . }}}}{{{{ {items} | join `` }}}}{{{{ end }}}}")


def _order(function: str, index: int, draw: int) -> Pin:
    items = (_AS_IS, _REVERSED, _ROTATED, _AS_IS)[draw]
    item = "$key" if function == "keys" else "$value"
    return Pin(
        "{{ $items := list }}{{ range . }}{{ range $key, $value := . }}"
        f"{{{{ $items = append $items {item} }}}}{{{{ end }}}}{{{{ end }}}}"
        f"{{{{ if $items }}}}{{{{ {items} | toJson }}}}{{{{ else }}}}[]{{{{ end }}}}"
    )


def _pem(function: str, index: int, draw: int) -> Pin:
    marks = certificate_and_key(index, draw)
    # Text after a PEM block is ignored, so it can carry the freshness.
    freshness = " (randAlpha 16)" if draw == FRESH else ""
    certificate, key = (f"(print {json.dumps(text)}{freshness})" for text in marks)
    if function == "genPrivateKey":
        return Pin(f"{{{{ {key} }}}}", marks)
    key = "(last .)" if function.endswith("WithKey") else key
    return Pin(f"{{{{ dict `Cert` {certificate} `Key` {key} | toJson }}}}", marks)


def _salted(function: str, index: int, draw: int) -> Pin:
    salt = "(randAlpha 16)" if draw == FRESH else f"`{index} {draw}`"
    digest = f"(print {salt} . | sha256sum)"
    if function == "encryptAES":
        return Pin(f"{{{{ if last . }}}}{{{{ {digest} | trunc 32 | b64enc }}}}{{{{ end }}}}")
    user = "{{ first . }}:" if function == "htpasswd" else ""
    if draw == FRESH:
        return Pin(f"{user}$2a$10${{{{ {digest} | trunc 53 }}}}")
    # The middle stands for the password, so the ends account for all that moves unless the password does.
    text = _seeded(string.ascii_letters, index, draw)
    start, end = text[:22], text[-23:]
    return Pin(f"{user}$2a$10${start}{{{{ print . | sha256sum | trunc 8 }}}}{end}", (start, end))


_BUILDERS: dict[str, Callable[[str, int, int], Pin]] = {
    **dict.fromkeys(("letters", "digits", "bytes"), _characters),
    **dict.fromkeys(("pair", "certificate", "key"), _pem),
    **dict.fromkeys(("bcrypt", "htpasswd", "ciphertext"), _salted),
    "uuid": _uuid,
    "integer": _integer,
    "shuffle": _shuffle,
    "order": _order,
}

PERIODS = {
    "second": timedelta(seconds=1),
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "month": timedelta(days=31),
}


@cache
def instant(draw: int) -> datetime:
    """The time that the clock shows in a draw.

    It is near the real time, since charts compare with that. Draw 0 is in this month, and draw 1 differs from it in
    every unit.
    """
    now = datetime.now(UTC)
    if draw == FRESH:
        return now
    first = datetime(now.year, now.month, 10, 10, 10, 10, 111111, UTC)
    later = first.replace(first.year + 1 + (first.month > 9), (first.month + 2) % 12 + 1, 21, 15, 31, 41, 777777)
    return first if draw == 0 else later + timedelta(days=later.weekday() == first.weekday())


def clock_pin(site: Site, moment: datetime) -> Pin:
    """The pin that makes a time function see this moment, wherever the real one would read the clock."""
    stamp, function = moment.isoformat(), site.function
    if function == "now":
        return Pin(stamp)
    has_layout = function.startswith("date")
    actions = [f"$now := {FUNCTIONS['now'].decode} `{stamp}`", f"$time := index . {int(has_layout)}"]
    is_time = "typeIsLike `time.Time` $time"
    if function == "durationRound":
        actions += [f"if {is_time}", "$time = ($now.Sub $time).String", "end", "durationRound $time"]
    else:
        actions += [f"if not (or ({is_time}) (has (typeOf $time) (list `int` `int32` `int64`)))", "$time = $now", "end"]
        if function == "ago":
            actions += ["($now.Sub (toDate `2006-01-02 15:04:05` (date `2006-01-02 15:04:05` $time))).Round 1000000000"]
        else:
            layout = "(first .) " if has_layout else ""
            zone = " (last .)" if function.lower().endswith("zone") else ""
            actions += [f"{function} {layout}$time{zone}"]
    return Pin("".join(f"{{{{ {action} }}}}" for action in actions))


def release_pin(site: Site, *, upgrade: bool, revision: int) -> Pin:
    if site.whole_step:
        is_mode = site.volatile.kind == "mode"
        return Pin(moving_release(upgrade=upgrade) if is_mode else moving_release(revision=revision))
    fields = {"IsInstall": not upgrade, "IsUpgrade": upgrade, "Revision": revision}
    # Something else of the same name, such as a number from the values, is passed on as it is.
    if site.function != ".Release":
        result = json.dumps(fields[site.function.removeprefix(".Release.")])
        return Pin("{{ if has (typeOf (first .)) (list `int` `bool`) }}" + result + "{{ else }}{{ first . }}{{ end }}")
    changes = " ".join(f"`{name}` {json.dumps(value)}" for name, value in fields.items())
    return Pin(
        "{{ $copy := omit (first . | default dict) `helmidem` }}{{ if hasKey $copy `Revision` }}"
        f"{{{{ range $name, $value := dict {changes} }}}}"
        "{{ $_ := set $copy $name $value }}{{ end }}{{ end }}{{ toJson $copy }}"
    )


def capabilities_pin(own: Sequence[str], served: Sequence[str]) -> Pin:
    """The pin for `.APIVersions.Has`.

    Of the APIs of the release's `own` CRDs, the cluster has those that are `served`. Helm answers for the rest.
    """
    is_own, is_served = (f"has (last .) (list {' '.join(map(json.dumps, names))})" for names in (own, served))
    return Pin(f"{{{{ if {is_own} }}}}{{{{ {is_served} }}}}{{{{ else }}}}{{{{ (first .).Has (last .) }}}}{{{{ end }}}}")
