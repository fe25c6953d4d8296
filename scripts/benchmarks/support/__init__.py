"""Peers, instances and meters that the benchmarks share."""
