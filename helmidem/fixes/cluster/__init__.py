"""Ways out of the faults that show once a release is applied."""
