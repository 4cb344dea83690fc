"""The search for values that keep a release the same on every render."""
