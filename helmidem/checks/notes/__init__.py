"""What is worth knowing about a release and fails nothing."""
