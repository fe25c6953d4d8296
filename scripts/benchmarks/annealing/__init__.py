"""The instances and the peer of the annealer's benchmarks."""
