"""The place of one value among a chart's values."""

from helmidem.model.findings import finding_id

PLACEHOLDER = "REPLACE-ME"  # a part of most placeholders

SettingPath = tuple[str | int, ...]  # the keys, and the indexes in lists, that lead to a value


def setting_name(path: SettingPath) -> str:
    """The path of a value, written as `--set` takes it."""
    parts = (f"[{key}]" if isinstance(key, int) else "." + key.replace(".", r"\.") for key in path)
    return "".join(parts).removeprefix(".")


def placeholder_tag(path: SettingPath) -> str:
    """Four characters by which the placeholder for this value is found again."""
    return finding_id(*path)[:4]
