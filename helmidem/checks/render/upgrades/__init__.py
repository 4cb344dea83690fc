"""Upgrades, played without a cluster."""
