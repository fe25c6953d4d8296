"""Training memories that have hidden neurons, and storing those in a network file."""
