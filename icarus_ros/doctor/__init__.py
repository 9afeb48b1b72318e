"""Judges a robot's set-up from what is seen and heard of it. Start at `examination.py`."""
