"""A backup: the store, the audit key and the configuration, in one tar file."""

import gzip
import io
import os
import shutil
import tarfile
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from autofix_tui.config.paths import Paths
from autofix_tui.domain.errors import ConflictError, InvalidInputError

OPTIONAL = "config", "known_hosts", "engine_key", "policy", "tools", "sources", "themes"
"""By their names in `Paths`."""


def pack(paths: Paths, snapshot: Path, anchor: bytes, destination: Path) -> None:
    with tarfile.open(destination, "w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(snapshot, paths.store.name)
        entry = tarfile.TarInfo(paths.audit_anchor.name)
        entry.size, entry.mode = len(anchor), 0o600
        archive.addfile(entry, io.BytesIO(anchor))
        for name in "audit_key", *OPTIONAL:
            if (path := getattr(paths, name)).exists():
                archive.add(path, path.name)


def unpack(source: BinaryIO, paths: Paths) -> None:
    """Restores into a home with no store. A config that is there already is kept."""
    if paths.store.exists():
        raise ConflictError(f"There is a store already. Move it to {paths.store}.old first.")
    paths.create()
    with tempfile.TemporaryDirectory(dir=paths.state_dir) as folder:
        unpacked = Paths.under(Path(folder))
        _extract(source, unpacked.state_dir)
        state = "audit_key", "audit_anchor", "store"
        if not all(getattr(unpacked, name).is_file() for name in state):
            raise InvalidInputError(f"{source.name} is not a backup made by `autofix backup`.")
        for name in OPTIONAL:
            if getattr(unpacked, name).exists() and not getattr(paths, name).exists():
                shutil.move(getattr(unpacked, name), getattr(paths, name))
        # SQLite would replay an old store's journal into the restored one.
        for suffix in "-wal", "-shm":
            with suppress(FileNotFoundError):
                Path(f"{paths.store}{suffix}").replace(f"{paths.store}.old{suffix}")
        for name in state:
            getattr(unpacked, name).replace(getattr(paths, name))


def _extract(source: BinaryIO, folder: Path) -> None:
    """Plain files only, and none outside the folder."""
    try:
        with gzip.open(source) as plain, tarfile.open(fileobj=plain, mode="r|") as archive:
            for member in archive:
                name = PurePosixPath(member.name)
                content = archive.extractfile(member) if member.isfile() else None
                if content and not name.is_absolute() and ".." not in name.parts:
                    (folder / name).parent.mkdir(0o700, parents=True, exist_ok=True)
                    with (folder / name).open("wb") as file:
                        os.fchmod(file.fileno(), member.mode & 0o644)
                        shutil.copyfileobj(content, file)
            plain.read()  # The checksum comes last.
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInputError(f"{source.name} is not a whole backup: {error}.") from None
