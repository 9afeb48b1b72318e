"""Messages to tracked percepts, driven by config. The same code serves topics and bags."""
