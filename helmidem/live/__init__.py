"""`helmidem live` and `helmidem diff`: releases that are already deployed. Nothing here writes to a cluster."""
