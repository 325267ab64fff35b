"""Noticing, cheaply, that files have changed."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct


class Stamps(Struct, frozen=True):
    files: tuple[Path, ...]
    versions: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, files: Iterable[Path]) -> "Stamps":
        files = tuple(files)
        return cls(files, tuple(map(_version, files)))

    def hold(self) -> bool:
        return self == Stamps.of(self.files)

    def older_than(self, nanoseconds: int) -> bool:
        return all(version[0] < nanoseconds for version in self.versions if version)


def _version(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_ino, status.st_size
