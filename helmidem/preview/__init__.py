"""`helmidem preview` and `helmidem render`: renders in which no volatile call changes its result."""
