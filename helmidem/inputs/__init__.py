"""From the paths that the user names to the releases to check."""

from helmidem.inputs.discover import discover, find_releases

__all__ = ["discover", "find_releases"]
