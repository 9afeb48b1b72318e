"""Value: what a tree of skills would bring about, and what that is worth. Start at `equations.py`."""
