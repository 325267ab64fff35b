"""Moving the store."""

import re

import click

from autofix_tui.cli.output import remark
from autofix_tui.client.launcher import is_running
from autofix_tui.config.loading import load_settings
from autofix_tui.config.paths import Paths
from autofix_tui.config.settings import STORE_URL
from autofix_tui.domain.errors import ConflictError, NotFoundError


@click.group()
def store() -> None:
    """Move the store to PostgreSQL, for several engines to share."""


@store.command()
@click.argument("url")
def move(url: str) -> None:
    """Copy everything from SQLite to an empty PostgreSQL database, and use that from now on."""
    from autofix_tui.config.editing import set_values
    from autofix_tui.store.moving import move_store

    if not re.match(STORE_URL, url):
        raise click.UsageError("The URL must begin with postgresql://.")
    paths = Paths.from_environment()
    if load_settings(paths.config).store.url:
        raise ConflictError("The store is in PostgreSQL already.")
    if is_running(paths):
        raise ConflictError("The engine is running. Stop it first: autofix engine stop")
    if not paths.store.exists():
        raise NotFoundError(f"There is no store at {paths.store}.")
    copied = move_store(paths, url)
    set_values(paths.config, "store", {"url": url})
    remark(
        f"Moved {copied['tickets']} tickets, {copied['lessons']} lessons and "
        f"{copied['events']} audit entries. {paths.store} is no longer used.\n"
        f"Give each further engine this config and a copy of {paths.audit_key}."
    )
