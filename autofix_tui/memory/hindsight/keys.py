"""The key that an engine signs its lessons with."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from autofix_tui.domain.errors import ConfigError

_PURPOSE = b"autofix lesson\n"


class EngineKey:
    def __init__(self, file: Path) -> None:
        """It is made on first use, and a damaged one is never replaced: others trust it."""
        try:
            if not file.exists():
                _create(file)
            self._private = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.read_text()))
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"The engine's key, {file}, cannot be used ({error}). Restore it, or remove it "
                "to get a new one."
            ) from None
        self.public = self._private.public_key().public_bytes_raw().hex()

    def sign(self, record: str) -> str:
        return self._private.sign(_PURPOSE + record.encode()).hex()


def is_signed(record: str, key: str, signature: str) -> bool:
    with suppress(InvalidSignature, ValueError):
        public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
        public.verify(bytes.fromhex(signature), _PURPOSE + record.encode())
        return True
    return False


def _create(file: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        print(Ed25519PrivateKey.generate().private_bytes_raw().hex(), file=draft, flush=True)
        os.fsync(draft.fileno())
        file.hardlink_to(draft.name)
