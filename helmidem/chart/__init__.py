"""A chart and its subcharts, held in memory so that the user's own files are only ever read."""
