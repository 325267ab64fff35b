"""The demo."""

import sys

import click


@click.command()
def demo() -> None:
    """Try autofix on a throwaway fleet with real faults.

    It needs no root, touches none of your files or keys, and is gone when you quit.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("The demo needs a terminal. Over ssh, add -t.")

    from autofix_tui.demo.front import play

    sys.exit(play())
