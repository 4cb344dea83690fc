"""Names what deploys a chart, or may, and is not read, so that nobody takes it for checked."""
