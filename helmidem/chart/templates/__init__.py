"""Reading templates, and the copy of a chart in which each volatile call can be pinned."""
