"""`python -m helmidem`."""

from helmidem.cli.main import main

main()
