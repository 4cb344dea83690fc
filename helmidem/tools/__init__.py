"""Finding Helm and running it. Every other program is started here too, but for the jq worker."""
