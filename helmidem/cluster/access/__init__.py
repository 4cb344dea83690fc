"""Reading a cluster: its objects, its admission webhooks and the releases that Helm stores there."""
