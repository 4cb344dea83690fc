"""What a release's stored revisions show, and the calls in its chart that explain it."""
