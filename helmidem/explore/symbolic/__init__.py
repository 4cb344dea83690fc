"""Templates read as expressions over the values. This guides the search; only Helm's renders are evidence."""
