"""Brings a store up to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from autofix_tui.domain.errors import UnavailableError
from autofix_tui.store.schema import REVISION


def migrate(connection: Connection) -> None:
    found = None
    if inspect(connection).has_table("alembic_version"):
        found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found == REVISION:
        return
    if found is not None and found > REVISION:
        raise UnavailableError("A newer autofix wrote this store. Upgrade autofix to open it.")

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
