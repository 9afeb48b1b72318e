"""The agent's node: percepts and tasks in, goals out."""
