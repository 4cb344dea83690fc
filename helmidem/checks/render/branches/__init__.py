"""Forces each test of a volatile result to go its other way, since samples cannot show that it never does."""
