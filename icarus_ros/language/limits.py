"""The largest numbers that a domain may state, and that learning will take."""

MAX_SECONDS = 1e6
LEAST_SECONDS = 0.1
"""What a computed duration counts as, if it comes to less."""
MAX_FEATURE = 1e100
