"""`python -m icarus_ros` is the `icarus` command."""

from icarus_ros.cli.main import main

main(prog_name="icarus")
