"""Taking the logins out of URLs, and out of what a program says about them."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

HIDDEN = "<hidden>"
# A password may hold a slash that nobody has escaped. An OCI digest is no host.
_LOGIN = re.compile(r"(?<=://)([^/\s]*|[^/\s:\[]*:(?!\d+/|//)(?:(?!://)\S)*)@(?!sha\d+:)")
_URL_AND_QUERY = re.compile(r"(://[^\s?\"]*)(\?[^\s\"]*)?")


def without_login(text: str) -> str:
    """The text without the user, password and query of the URLs in it, any of which can be a token."""
    return _URL_AND_QUERY.sub(r"\1", _LOGIN.sub("", text))


def hide_logins(message: str, arguments: Iterable[str]) -> str:
    """Also where the message quotes a piece of an argument's login alone, as Go does with a URL that it rejects."""
    message = without_login(message)
    for argument in arguments:
        for login in _LOGIN.findall(argument):
            message = message.replace(f"{login}@", "")
            pieces = {login.split(":", 1)[-1], *re.split(r"[:/?#@]", login)[1:]}
            for piece in sorted(filter(None, pieces | set(map(unquote, pieces))), key=len, reverse=True):
                message = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", HIDDEN, message)
    return message
