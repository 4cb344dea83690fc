"""Where a volatile result decides what a template does."""
