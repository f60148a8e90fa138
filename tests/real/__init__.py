"""Large programs under a probe on every entry and return: `make check-real`."""
