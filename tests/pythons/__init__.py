"""The Pythons that Debian 12 lacks: `make check-pythons`."""
