"""The `icarus` command's entry point."""

from importlib import import_module
from typing import Any

import click

from icarus_ros.errors import IcarusError, unknown

COMMANDS = (
    "run", "test", "explain", "check", "plan", "import", "export", "learn", "learn-skills", "stats",
    "revise", "csv", "replay", "view", "compare", "doctor",
)  # fmt: skip
_MODULES = {
    "import": "import_pddl",
    "csv": "write_csv",
    "test": "test_worlds",
    "learn-skills": "learn_skills",
}


class _BadInput(click.ClickException):
    """An `IcarusError` as click reports it."""

    exit_code = 2


class _Commands(click.Group):
    """The commands. Each is a module, imported only when it is used: most need no physics engine."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.UsageError(unknown("command", cmd_name, COMMANDS), ctx)
        name = _MODULES.get(cmd_name, cmd_name)
        command: click.Command = getattr(import_module(f"icarus_ros.cli.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except IcarusError as error:
            raise _BadInput(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Run, inspect and teach an ICARUS agent. Only `doctor` needs ROS.

    The exit status is 0 on success, 1 when a task or a check fails, and 2 on bad input.
    """
