"""Holds what every deployer's reader works with, and follows the releases that a release renders."""
