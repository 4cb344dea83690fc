"""Finds where a chart comes from: a git checkout, one of its revisions, or a chart repository."""
