"""The doctor's node. It only looks: it has no publisher, no action client and no service."""
