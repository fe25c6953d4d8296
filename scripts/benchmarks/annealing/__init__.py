"""The annealer's benchmarks, on published instances and beside simulated annealing."""
