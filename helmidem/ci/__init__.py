"""helmidem as a gate: which releases a run checks, and which findings fail it."""
