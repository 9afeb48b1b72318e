"""The `icarus` command. Results go to stdout, progress and logs to stderr."""
