"""Rules that hide changing fields from Argo CD."""
