"""Where the cluster's objects differ from the chart's, and who made them differ."""
