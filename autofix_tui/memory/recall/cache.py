"""Embeddings kept on disk, so that a restart embeds nothing again. All of it is derived."""

import logging
import sqlite3
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

log = logging.getLogger(__name__)


class VectorCache:
    def __init__(self, folder: Path, model: bytes) -> None:
        self._file = folder / "vectors.db"
        self._model = model
        try:
            self._db = self._open()
        except (sqlite3.Error, OSError):
            self._db = self._rebuilt()

    def get(self, text: str) -> bytes | None:
        query = "SELECT vector, checksum FROM vectors WHERE key = ?"
        row = self._execute(query, self._key(text))
        return row[0] if row and isinstance(row[0], bytes) and crc32(row[0]) == row[1] else None

    def put(self, text: str, vector: bytes) -> None:
        self._execute(
            "REPLACE INTO vectors VALUES (?, ?, ?)", self._key(text), vector, crc32(vector)
        )

    def close(self) -> None:
        self._db.close()

    def _key(self, text: str) -> int:
        digest = blake2b(text.encode(errors="replace"), digest_size=8, key=self._model).digest()
        return int.from_bytes(digest, signed=True)

    def _execute(self, statement: str, *values: object) -> tuple[object, ...] | None:
        try:
            row: tuple[object, ...] | None = self._db.execute(statement, values).fetchone()
        except sqlite3.Error:
            self._db.close()
            self._db = self._rebuilt()
            return None
        return row

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _connect(self._file)

    def _rebuilt(self) -> sqlite3.Connection:
        try:
            for file in self._file.parent.glob(f"{self._file.name}*"):
                file.unlink()
            return self._open()
        except (sqlite3.Error, OSError) as error:
            log.warning("Embeddings cannot be kept in %s: %s", self._file, error)
            return _connect(":memory:")


def _connect(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, isolation_level=None)
    try:
        db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector, checksum);
        """)
    except sqlite3.Error:
        db.close()
        raise
    return db
