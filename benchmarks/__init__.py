"""Measures reconcile beside its peers: `python -m benchmarks [CASE...] [--scale F]`."""
