"""Learns high-level skills from plans. Start at `learner.py`."""
