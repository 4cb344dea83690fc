"""Reading a cluster: its objects and the releases that Helm stores there."""
