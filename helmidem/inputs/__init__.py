"""From the paths that the user names to the releases to check."""

from helmidem.inputs.discover import find_releases

__all__ = ["find_releases"]
