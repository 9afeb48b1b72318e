"""Hierarchical reinforcement learning over small protocols. It knows nothing of robots."""
