"""A Panda arm and blocks in PyBullet."""
