"""From attempt records to estimates, and the file that keeps them."""
