"""What recordings say is wrong with a domain, and the domain mended. Start at `review.py`."""
