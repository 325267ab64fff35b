import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from autofix_tui.config.paths import Paths
from autofix_tui.domain.errors import UnavailableError
from autofix_tui.store import Store, migrations, schema


async def test_the_migrations_build_the_schema_that_the_code_expects(tmp_path):
    paths = Paths.under(tmp_path)
    await Store(paths).close()
    with create_engine(f"sqlite:///{paths.store}").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    assert ScriptDirectory(Path(migrations.__file__).parent).get_heads() == [schema.REVISION]


async def test_a_newer_store_is_refused(tmp_path):
    paths = Paths.under(tmp_path)
    await Store(paths).close()
    with closing(sqlite3.connect(paths.store)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer autofix"):
        Store(paths)
