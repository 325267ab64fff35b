"""The `autofix` command. A subcommand's module is imported only when it is used."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from autofix_tui import __version__
from autofix_tui.cli.output import fail
from autofix_tui.client import Client
from autofix_tui.domain.errors import AutofixError

MODULES = {
    "tickets": (
        "submit",
        "list",
        "show",
        "claim",
        "release",
        "note",
        "assign",
        "dismiss",
        "reopen",
    ),
    "screenshots": ("correct", "image"),
    "runs": ("approve", "run", "cancel", "outcome", "match"),
    "advice": ("diagnose", "signature", "policy"),
    "reporting": ("report",),
    "memory": ("runbooks", "memory"),
    "setup": ("setup", "completion"),
    "hosts": ("hosts",),
    "engine": ("pause", "resume", "doctor", "engine"),
    "audit": ("audit", "backup", "restore"),
    "store": ("store",),
    "demo": ("demo",),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in MODULES.items():
            if cmd_name in names:
                defined = vars(import_module(f"{__name__}.{module}")).values()
                commands = (each for each in defined if isinstance(each, click.Command))
                return next(command for command in commands if command.name == cmd_name)
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AutofixError as error:
            fail(str(error))
        except BrokenPipeError:
            raise
        except OSError as error:
            fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="autofix")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Remembers how faults were fixed, and fixes them again over SSH.

    With no command, it opens Mission Control. New here? Try `autofix demo`.
    """
    os.umask(0o077)
    if ctx.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise click.UsageError("Mission Control needs a terminal. Over ssh, add -t.")
        from autofix_tui.tui import MissionControl

        app = MissionControl(Client())
        app.run()
        sys.exit(app.return_code)
