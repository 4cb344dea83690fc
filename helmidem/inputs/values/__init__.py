"""Makes Helm values of flags, encrypted files, templates and variables."""
