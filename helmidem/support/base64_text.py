"""Reading the base64 in a Secret or a values file."""

import base64


def decoded(text: str) -> str | None:
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
    except ValueError:
        return None


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
