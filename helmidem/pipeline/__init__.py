"""The way through for every command: read the releases, check them, apply the ignores, find fixes, and report."""
