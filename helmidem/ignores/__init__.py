"""Decides which findings count, from the deployer's own ignore rules and from what the user accepts."""
