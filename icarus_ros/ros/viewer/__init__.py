"""The viewer's node: the live page, and markers for RViz."""
