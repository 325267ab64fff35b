"""Hosts, as `autofix hosts` shows and adds them."""

from msgspec import Struct


class HostKey(Struct, frozen=True):
    """A key that a host, or a jump on the way to it, offered and that nobody has accepted yet."""

    host: str
    """As known_hosts spells it."""
    algorithm: str
    fingerprint: str
    public_key: str
