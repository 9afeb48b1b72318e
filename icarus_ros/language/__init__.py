"""Text to checked, immutable domains, percepts and tasks. Errors carry file, line and column."""
