"""A short set of tests for other releases of Debian: `make check-distros`."""
