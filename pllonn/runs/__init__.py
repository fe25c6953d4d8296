"""Running a network on an engine, and reading what it did in physical terms."""
