"""`python -m helmidem`."""

from helmidem.cli import main

main()
