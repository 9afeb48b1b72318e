"""Select: finds the tree with the highest value. Start at `search.py`."""
