"""The plain data that the steps take and return."""
