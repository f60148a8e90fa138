"""`make bench`, which docs/performance.md describes."""
