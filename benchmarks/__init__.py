"""Measurements through the public API. docs/benchmarks.md has the figures."""
