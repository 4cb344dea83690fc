"""Helm releases in a cluster: what their stored revisions show, and what in the chart explains it."""
