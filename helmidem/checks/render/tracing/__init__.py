"""Which call moves which field: experiments on the instrumented chart."""
