"""Matching, inference, prediction, selection and execution: no I/O, no clock and no robot."""
