"""A real, private PostgreSQL with a real PgBouncer in front of it, on loopback."""

import os
import pwd
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.engine import eventually
from tests.support.programs import server_program
from tests.support.sshd import free_port

POOL_SIZE = 2

PGBOUNCER_INI = """
[databases]
orders = host={folder} port={postgres_port} dbname=postgres

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir = {folder}
auth_type = scram-sha-256
auth_file = {folder}/users
admin_users = app
pool_mode = transaction
default_pool_size = {pool_size}
query_wait_timeout = 0.5
"""


class Database:
    """PostgreSQL listens only in a private folder, and PgBouncer wants a password."""

    def __init__(self):
        self.port, self.postgres_port = free_port(), free_port()
        self._cleanup = ExitStack()
        # Not one of pytest's folders, which only their owner can enter.
        temporary = tempfile.TemporaryDirectory(prefix="postgres-")
        self.folder = Path(self._cleanup.enter_context(temporary))
        self._account = {}
        self._psql = server_program("psql")

    def __enter__(self):
        with self._cleanup:
            self._start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def through_pool(self, sql, database="orders"):
        """A shell command that runs the statement through PgBouncer."""
        where = f"host=127.0.0.1 port={self.port} passfile={self.folder}/pgpass dbname={database}"
        return shlex.join([self._psql, "-XAtw", f"{where} user=app", "-c", sql])

    def direct(self, sql):
        """A shell command that runs the statement on PostgreSQL itself."""
        where = ["-h", str(self.folder), "-p", str(self.postgres_port), "-U", "app", "postgres"]
        return shlex.join([self._psql, "-XAtw", *where, "-c", sql])

    def run(self, command):
        return subprocess.run(command, shell=True, capture_output=True, text=True, env=self._env)

    def idle_in_transaction(self):
        sql = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'"
        return int(self.run(self.direct(sql)).stdout)

    def exhaust(self):
        """Clients begin a transaction on every pooled connection, and never end it."""
        for _ in range(POOL_SIZE):
            argv = [*shlex.split(self.through_pool("BEGIN")), "-f", "-"]
            self._spawn(argv, "clients.log", signal.SIGKILL, stdin=subprocess.PIPE)
        eventually(lambda: self.idle_in_transaction() == POOL_SIZE)

    @property
    def _env(self):
        return {"PATH": os.defpath, "HOME": str(self.folder), "LC_ALL": "C"}

    def _start(self):
        postgres_bin = Path(server_program("initdb")).resolve().parent
        pgbouncer = server_program("pgbouncer")
        self._write_files()
        if os.geteuid() == 0:
            postgres_bin, pgbouncer = self._hand_to_nobody(postgres_bin, pgbouncer)

        initdb = [postgres_bin / "initdb", "-D", "data", "-U", "app", "-A", "trust", "--no-sync"]
        made = self._spawn(initdb, "postgres.log", signal.SIGKILL, **self._account)
        assert made.wait() == 0, (self.folder / "postgres.log").read_text()
        postgres = [postgres_bin / "postgres", "-D", "data", "-F", "-h", "", "-k", self.folder]
        postgres += ["-p", str(self.postgres_port)]
        self._serve(postgres, "postgres.log", self.direct("SELECT 1"))
        self._serve([pgbouncer, "pgbouncer.ini"], "pgbouncer.log", self.through_pool("SELECT 1"))

    def _write_files(self):
        password = os.urandom(12).hex()
        ports = {"port": self.port, "postgres_port": self.postgres_port}
        files = {
            "pgbouncer.ini": PGBOUNCER_INI.format(folder=self.folder, pool_size=POOL_SIZE, **ports),
            "users": f'"app" "{password}"\n',
            "pgpass": f"*:*:*:app:{password}\n",
        }
        for name, content in files.items():
            (self.folder / name).write_text(content)
        (self.folder / "pgpass").chmod(0o600)

    def _hand_to_nobody(self, postgres_bin, pgbouncer):
        """Both refuse to run as root, and nobody may be unable to read them where they are."""
        nobody = pwd.getpwnam("nobody")
        self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        # PostgreSQL finds its libraries and data files relative to its programs.
        version, usr = postgres_bin.parent.name, postgres_bin.parents[3]
        for part in f"lib/postgresql/{version}", f"share/postgresql/{version}":
            skipped = shutil.ignore_patterns("bitcode", "llvmjit*", "man", "locale")
            shutil.copytree(usr / part, self.folder / "usr" / part, symlinks=True, ignore=skipped)
        pgbouncer = shutil.copy(pgbouncer, self.folder)
        for path in self.folder, *self.folder.rglob("*"):
            os.lchown(path, nobody.pw_uid, nobody.pw_gid)
        return self.folder / "usr" / postgres_bin.relative_to(usr), pgbouncer

    def _serve(self, argv, log, check):
        server = self._spawn(argv, log, signal.SIGQUIT, **self._account)
        eventually(lambda: server.poll() is not None or self.run(check).returncode == 0)
        assert server.poll() is None, (self.folder / log).read_text()

    def _spawn(self, argv, log, ended_by, **options):
        with (self.folder / log).open("a") as output:
            process = subprocess.Popen(
                argv, cwd=self.folder, env=self._env, stdout=output, stderr=output, **options
            )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.send_signal, ended_by)
        return process
