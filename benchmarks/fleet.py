"""The fleet.

Every host is an alias of one real sshd on loopback, so the hosts' work shares this machine's cores.
All hosts are given a command at the same moment.
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import asyncssh

from benchmarks.measuring import descriptors, megabytes
from benchmarks.table import Figure
from tests.support.fleet import Rig, host
from tests.support.sshd import USER, Sshd

COMMAND = "test -e /"


async def seconds(work):
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def warm_command(rig, sshd):
    login = {"username": USER, "client_keys": [sshd.key], "known_hosts": str(sshd.known_hosts)}
    async with asyncssh.connect("127.0.0.1", sshd.port, config=None, **login) as bare:
        rounds = [
            (await seconds(rig.run(COMMAND)), await seconds(bare.run(COMMAND))) for _ in range(200)
        ]
    ours, theirs = map(median, zip(*rounds, strict=True))
    return Figure("A warm command", ours, beside=("bare asyncssh", theirs))


async def everywhere(rig, hosts):
    """The time for each host, how many failed, and the most descriptors that were open."""
    began, most = time.perf_counter(), 0
    runs = asyncio.gather(*(rig.run(COMMAND, host(f"of{hosts}-{n}")) for n in range(hosts)))
    while not runs.done():
        most = max(most, descriptors(os.getpid()))
        await asyncio.wait([runs], timeout=0.1)
    failed = sum(not result.succeeded for result in runs.result())
    return (time.perf_counter() - began) / hosts, failed, most


async def measure(rig, sshd, hosts):
    found = [await warm_command(rig, sshd)]
    each_of_few, *_ = await everywhere(rig, hosts // 10)
    few, small = f"{hosts // 10} hosts", megabytes(os.getpid())
    each, failed, most = await everywhere(rig, hosts)
    large, many = megabytes(os.getpid()), f"{hosts:,} hosts at once"
    await rig.fleet.close()
    return [
        *found,
        Figure(f"{many}: time for each", each, beside=(few, each_of_few)),
        Figure(f"{many}: commands that failed", failed, "", at_most=0),
        Figure(f"{many}: most file descriptors", most, "", at_most=512),
        Figure(f"{many}: memory", large, "MB", beside=(few, small), at_most=10),
    ]


def figures(options):
    with tempfile.TemporaryDirectory() as folder, Sshd(Path(folder) / "sshd") as sshd:
        rig = Rig(Path(folder), sshd.client_config())
        yield from asyncio.run(measure(rig, sshd, max(int(1000 * options.scale), 10)))
