"""Changes to a chart's own templates, for its author. Each is proven on a copy before it is shown."""
