"""A real PostgreSQL for engines to share, and engines on it."""

import shutil
import signal
from itertools import count

import psycopg

from tests.support.engine import Engine
from tests.support.postgres import Database


class SharedStore(Database):
    def __init__(self):
        super().__init__()
        self._numbers = count()

    def url(self, database):
        return f"postgresql://app@/{database}?host={self.folder}&port={self.postgres_port}"

    def new_database(self):
        name = f"autofix_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def crash(self):
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def come_back(self):
        self._serve(*self._how)

    def _serve(self, argv, log, check):
        if log == "postgres.log":
            self._how, spawn = (argv, log, check), self._spawn

            def noting(*arguments, **options):
                self._server = spawn(*arguments, **options)
                return self._server

            self._spawn = noting
            super()._serve(argv, log, check)
            del self._spawn


def colleague(engine):
    """Another engine on the same store, as on a second jump host."""
    other = Engine(**{name: engine.settings[name] for name in ("gate", "ssh", "hosts", "store")})
    shutil.copy(engine.paths.audit_key, other.paths.audit_key)
    return other
