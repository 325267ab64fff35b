"""Embeddings kept on disk, so that a restart embeds nothing again. All of it is derived."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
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

    def get(self, texts: Sequence[str]) -> dict[str, bytes]:
        """Those that are kept, and intact."""
        by_key = {self._key(text): text for text in texts}
        rows = self._execute(
            f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(by_key))})", list(by_key)
        )
        return {
            by_key[key]: vector
            for key, vector, checksum in rows
            if isinstance(vector, bytes) and crc32(vector) == checksum
        }

    def put(self, vectors: Mapping[str, bytes]) -> None:
        rows = [(self._key(text), vector, crc32(vector)) for text, vector in vectors.items()]
        places = ",".join(["(?, ?, ?)"] * len(rows))
        self._execute(f"REPLACE INTO vectors VALUES {places}", [it for row in rows for it in row])

    def close(self) -> None:
        self._db.close()

    def _key(self, text: str) -> int:
        digest = blake2b(text.encode(errors="replace"), digest_size=8, key=self._model).digest()
        return int.from_bytes(digest, signed=True)

    def _execute(
        self, statement: str, values: Sequence[object]
    ) -> list[tuple[int, object, object]]:
        try:
            return self._db.execute(statement, values).fetchall()
        except sqlite3.Error:
            self._db.close()
            self._db = self._rebuilt()
            return []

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
