"""The keys to log in with, in the order in which ssh offers them."""

import asyncio
import copy
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TypeVar

import asyncssh
from asyncssh import SSHKeyPair
from msgspec import Struct

from autofix_tui.fleet.hops import Hop

AGENT_SECONDS = 2

T = TypeVar("T")


class Keyring(Struct, frozen=True):
    keys: list[SSHKeyPair]
    advice: str
    """What to try if the host takes none of them."""


async def gather_keys(hop: Hop, agents: list[str], cleanup: AsyncExitStack) -> Keyring:
    """The agents stay connected, to sign, until `cleanup` closes."""
    held = [key for path in agents for key in await _held_by(path, cleanup)]
    return await asyncio.to_thread(_arrange, hop, held)


async def _held_by(path: str, cleanup: AsyncExitStack) -> list[SSHKeyPair]:
    agent = asyncssh.SSHAgentClient(path)
    cleanup.callback(agent.close)
    try:
        async with asyncio.timeout(AGENT_SECONDS):
            return list(await agent.get_keys())
    except (OSError, ValueError):
        return []


def _arrange(hop: Hop, held: list[SSHKeyPair]) -> Keyring:
    files = hop.paths("identityfile")
    on_disk = asyncssh.load_keypairs(_readable(asyncssh.read_private_key, files))
    halves = _readable(asyncssh.read_public_key, [*files, *(Path(f"{f}.pub") for f in files)])
    named = {key.public_data for key in halves}
    ready = [key for key in held if _public_half(key) in named]
    others = [] if hop.get("identitiesonly") == "yes" else held
    offered: dict[bytes, SSHKeyPair] = {}
    for key in (*_certified(hop, [*on_disk, *held]), *ready, *others, *on_disk):
        offered.setdefault(key.public_data, key)
    locked = named - {key.public_data for key in offered.values()}
    return Keyring(list(offered.values()), _advice(bool(offered), bool(locked)))


def _public_half(key: SSHKeyPair) -> bytes:
    """An agent lists a certificate as if it were a key."""
    with suppress(ValueError):
        return asyncssh.public_key.decode_ssh_certificate(key.public_data).key.public_data
    return key.public_data


def _certified(hop: Hop, keys: list[SSHKeyPair]) -> list[SSHKeyPair]:
    beside = [Path(f"{file}-cert.pub") for file in hop.paths("identityfile")]
    certified = []
    for certificate in _readable(asyncssh.read_certificate, hop.paths("certificatefile") or beside):
        for key in keys:
            if key.public_data == certificate.key.public_data:
                certified.append(copy.copy(key))
                certified[-1].set_certificate(certificate)
    return certified


def _readable(read: Callable[[Path], T], files: Iterable[Path]) -> list[T]:
    """Like ssh, passes over a file that is missing or needs a passphrase."""
    found = []
    for file in files:
        with suppress(OSError, ValueError):
            found.append(read(file))
    return found


def _advice(agent_has_keys: bool, some_are_locked: bool) -> str:
    if some_are_locked:
        return "Its key needs a passphrase and is in no SSH agent: run `ssh-add`, then `autofix`."
    if not agent_has_keys:
        return (
            "No SSH agent with a key is reachable: open `autofix` from a login that has one, "
            "or name the right key with IdentityFile."
        )
    return "Check User and IdentityFile in the ssh config, and the host's authorized_keys."
