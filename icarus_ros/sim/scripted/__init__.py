"""A world for any domain: a scene that changes only as a script says. Start at `run.py`."""
