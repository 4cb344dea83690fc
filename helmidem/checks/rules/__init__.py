"""The kinds of finding, with the text that explains each."""
