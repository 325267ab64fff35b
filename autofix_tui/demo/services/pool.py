"""A connection pooler in front of a database, and `poolctl`, which controls it."""

import queue
import socket
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

SOCKET = "pool.sock"
SIZE = 10
WAIT_SECONDS = 0.2
USAGE = """usage: poolctl COMMAND
  check   run a query through the pool
  status  count the connections in use
  reset   end the sessions that are idle in a transaction"""


class Pooler:
    """A client sends a statement a line. Its transaction keeps a connection from the others."""

    def __init__(self) -> None:
        self._free: queue.SimpleQueue[sqlite3.Connection] = queue.SimpleQueue()
        self._in_transaction: set[socket.socket] = set()
        for _ in range(SIZE):
            self._free.put(sqlite3.connect("orders.db", check_same_thread=False))

    def serve(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._attend, args=(listener.accept()[0],)).start()

    def _attend(self, client: socket.socket) -> None:
        with client, client.makefile() as lines, suppress(OSError):
            statement = lines.readline().strip()
            if admin := {"STATUS": self._status, "RESET": self._reset}.get(statement):
                client.sendall(f"{admin()}\n".encode())
                return
            began = time.monotonic()
            try:
                connection = self._free.get(timeout=WAIT_SECONDS)
            except queue.Empty:
                client.sendall(f"{self._exhausted(time.monotonic() - began)}\n".encode())
                return
            try:
                while statement:
                    rows = len(connection.execute(statement).fetchall())
                    if connection.in_transaction:
                        self._in_transaction.add(client)
                    client.sendall(f"OK: {statement} returned {rows} row(s)\n".encode())
                    statement = lines.readline().strip()
            finally:
                self._in_transaction.discard(client)
                connection.rollback()
                self._free.put(connection)

    def _exhausted(self, waited: float) -> str:
        return f"FATAL: connection pool exhausted, waited {1000 * waited:.0f} ms"

    def _status(self) -> str:
        in_use, idle = SIZE - self._free.qsize(), len(self._in_transaction)
        return f"OK: {in_use} of {SIZE} connections in use, {idle} idle in a transaction"

    def _reset(self) -> str:
        idle = list(self._in_transaction)
        for client in idle:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        return f"OK: ended {len(idle)} sessions that were idle in a transaction"


def begin_session(home: Path, statement: str) -> tuple[socket.socket, str]:
    session = socket.socket(socket.AF_UNIX)
    session.connect(str(home / SOCKET))
    session.sendall(f"{statement}\n".encode())
    with session.makefile() as lines:
        return session, lines.readline().strip()


def ask(home: Path, statement: str) -> tuple[bool, str]:
    session, answer = begin_session(home, statement)
    session.close()
    return answer.startswith("OK"), answer


def check(home: Path) -> tuple[bool, str]:
    return ask(home, "SELECT 1")


def main() -> int:
    match sys.argv[1:]:
        case ["serve"]:
            Pooler().serve(socket.socket(fileno=0))
            return 0
        case ["check"]:
            succeeded, answer = check(Path.home())
        case ["status" | "reset" as command]:
            succeeded, answer = ask(Path.home(), command.upper())
        case _:
            print(USAGE)
            return 127  # As for a mistyped program: the probe says nothing about the host.
    print(answer)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
