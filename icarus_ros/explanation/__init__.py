"""Says in words what the agent does and why, and what is amiss with a domain."""
