"""Writes down what a cycle depends on, and runs an agent again from that."""
