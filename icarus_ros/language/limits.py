"""The largest numbers that a domain may state, and that learning will take."""

MAX_SECONDS = 1e6
MAX_FEATURE = 1e100
