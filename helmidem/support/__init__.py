"""What every layer may need: files, YAML, values, errors, limits, and keeping secrets out of messages."""
