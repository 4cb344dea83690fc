"""Fixes for findings: values, patches of templates, post-renderers and rules for Argo CD."""
