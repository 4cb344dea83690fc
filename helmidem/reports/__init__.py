"""Makes a report of the outcomes, and holds the words for the user. `formats/` writes a report out."""
