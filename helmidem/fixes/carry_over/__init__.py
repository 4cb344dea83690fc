"""What a fix takes over from an installed release, so that no credential changes."""
