"""The associative memory: learning weights, and judging recalls."""
