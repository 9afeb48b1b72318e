"""Puts the algorithms of `hrl` in charge of choosing. The domain supplies their hierarchy."""
