"""Checks of what becomes of a render once it is applied to a cluster."""
