"""A robot's config file, and the mission that it shares with a world's."""
