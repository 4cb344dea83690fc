"""Each format of a report is a module with `render(report) -> str`. The other modules are parts that they share."""
