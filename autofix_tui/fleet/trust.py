"""Which host keys are trusted. No option in the ssh config loosens this."""

import base64
import os
import re
import subprocess
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import asyncssh
from asyncssh import SSHKey, SSHKnownHosts

from autofix_tui.domain.errors import ForbiddenError, InvalidInputError, UnavailableError
from autofix_tui.domain.hosts import HostKey
from autofix_tui.fleet.hops import Hop
from autofix_tui.fleet.stamps import Stamps

ONE_HOST = re.compile(r"[\w\[:][\w.:%/@\[\]-]*", re.ASCII)


class UnknownKeyError(ForbiddenError):
    def __init__(self, key: HostKey, name: str) -> None:
        super().__init__(
            f"The host key of {key.host} is not known. Run `autofix hosts add {name}` to accept it."
        )
        self.key = key


class Trust:
    """What the known_hosts files say about one hop. Making one reads them."""

    def __init__(self, hop: Hop, own_file: Path) -> None:
        alias = hop.get("hostkeyalias")
        name, port = alias or hop.hostname, None if alias or hop.port == 22 else hop.port
        self._spelling = f"[{name}]:{port}" if port else name
        self._files = Stamps.of(known_hosts_files(hop, own_file))
        self._revocations = hop.paths("revokedhostkeys")
        self.keys, self.authorities, self._revoked, *_ = _read(self._files).match(name, "", port)

    def check_not_revoked(self, offered: bytes) -> None:
        """Takes a key or a certificate as it came over the wire. Blocks."""
        # A certificate holds its key's numbers and its authority's, after another type name.
        listed = [*self._revoked, *(key for file in self._revocations for key in _listed(file))]
        if any(_split(key.public_data)[1] in offered for key in listed) or any(
            _in_revocation_list(offered, file) for file in self._revocations
        ):
            raise ForbiddenError(
                f"The host key of {self._spelling} is revoked. The host needs a new one."
            )

    def refusal(self, key: SSHKey, name: str) -> ForbiddenError:
        if not self.keys:
            return UnknownKeyError(_describe(self._spelling, key), name)
        files = " and ".join(str(file) for file in self._files.files if file.is_file())
        return ForbiddenError(
            f"The host key of {self._spelling} has CHANGED, to {key.get_fingerprint()}: this may "
            f"be another machine. If it was rebuilt, remove the old key from {files} with "
            f"`ssh-keygen -R '{self._spelling}' -f FILE`, then run `autofix hosts add {name}`."
        )


def known_hosts_files(hop: Hop, own_file: Path) -> list[Path]:
    named = [*hop.paths("userknownhostsfile"), *hop.paths("globalknownhostsfile")]
    return [file for file in (*named, own_file) if file != Path(os.devnull)]


def accept(key: HostKey, file: Path) -> None:
    """The key comes back from a client, so it must be one key for one host."""
    try:
        sound = key == _describe(key.host, asyncssh.import_public_key(key.public_key))
    except ValueError:
        sound = False
    if not sound or not ONE_HOST.fullmatch(key.host):
        raise InvalidInputError("That is not a host key as `autofix hosts add` shows it.")
    try:
        file.touch(mode=0o600)
        unended = file.read_bytes()[-1:] not in (b"", b"\n")
        with file.open("a") as lines:
            lines.write("\n" * unended + f"{key.host} {key.public_key}\n")
    except OSError as error:
        raise UnavailableError(f"Cannot write {file}: {error.strerror}.") from error


def _describe(host: str, key: SSHKey) -> HostKey:
    return HostKey(host, key.get_algorithm(), key.get_fingerprint(), _as_text(key.public_data))


def _split(blob: bytes) -> tuple[bytes, bytes]:
    """A key's type name, and its numbers."""
    end = 4 + int.from_bytes(blob[:4])
    return blob[4:end], blob[end:]


def _as_text(blob: bytes) -> str:
    return (_split(blob)[0] + b" " + base64.b64encode(blob)).decode(errors="replace")


@lru_cache(maxsize=8)
def _read(stamps: Stamps) -> SSHKnownHosts:
    """Like ssh, passes over a missing file and a malformed line."""
    known = SSHKnownHosts()
    for file in stamps.files:
        with suppress(OSError):
            for line in file.read_text("utf-8-sig", "replace").splitlines():
                with suppress(ValueError):
                    known.load(line)
    return known


def _is_binary(file: Path) -> bool:
    try:
        return file.read_bytes().startswith(b"SSHKRL")
    except OSError as error:
        raise ForbiddenError(
            f"RevokedHostKeys names {file}, which cannot be read, so no host is trusted."
        ) from error


def _listed(file: Path) -> list[SSHKey]:
    return [] if _is_binary(file) else list(asyncssh.read_public_key_list(file))


def _in_revocation_list(offered: bytes, file: Path) -> bool:
    if not _is_binary(file):
        return False
    query = ["ssh-keygen", "-Q", "-f", str(file), "/dev/stdin"]
    answer = subprocess.run(query, input=_as_text(offered).encode(), capture_output=True)
    return answer.returncode != 0
