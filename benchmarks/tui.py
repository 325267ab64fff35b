"""Mission Control in a real pty: first frame, key to paint, memory, and what it does when idle.

    python -m benchmarks.tui [--tickets 100000] [--runs 9] [--keys 200]

The first frame is timed in turns with an empty Textual app's, both from compiled bytecode. Keys
come at uneven gaps, from a held key's to a reader's, while 100 alerts a second open tickets above
the cursor. A key counts as painted when the next ticket's row is drawn with the cursor on it.
Exits 1 if a target is missed.
"""

import argparse
import asyncio
import fcntl
import itertools
import multiprocessing
import os
import pty
import random
import re
import select
import struct
import subprocess
import sys
import termios
import time
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles

from msgspec.structs import replace

from autofix_tui.domain.clock import now
from autofix_tui.domain.tickets import Status
from autofix_tui.store import Store
from tests.support.engine import AUTOFIX, Engine

FIRST_FRAME_RATIO = 1.8
KEY_MILLISECONDS = 16
MEGABYTES = 80
IDLE_SECONDS = 5
IDLE_CPU_SHARE = 0.01
WAITING = 2_000
ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        self.presses = 0
        yield Static("ready")

    def key_j(self):
        self.presses += 1
        self.query_one(Static).update(f"press {self.presses}.", layout=False)

Empty().run()
"""


class Session:
    """A program on a pty of 160 by 45."""

    def __init__(self, command, env):
        self._pty, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)
        self.began = time.perf_counter()
        self._process = subprocess.Popen(command, env=env, start_new_session=True, **ends)
        os.close(far_end)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._pty)

    def press(self, key):
        os.write(self._pty, key.encode())

    def until(self, text):
        """Returns the bytes that came until the text was drawn."""
        seen, deadline = b"", time.monotonic() + 30
        while text.encode() not in ESCAPES.sub(b"", seen):
            if not select.select([self._pty], [], [], max(deadline - time.monotonic(), 0))[0]:
                sys.exit(f"{text!r} was never drawn. Last: {ESCAPES.sub(b'', seen)[-600:]!r}")
            seen += os.read(self._pty, 1 << 16)
        return len(seen)

    def rest(self, seconds):
        """Returns the bytes that came meanwhile."""
        size, deadline = 0, time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._pty], [], [], left)[0]:
                size += len(os.read(self._pty, 1 << 16))
        return size

    @property
    def cpu_seconds(self):
        times = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(times[11]) + int(times[12])) / os.sysconf("SC_CLK_TCK")

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


async def fill(paths, model, count):
    """Copies of one real ticket, each with a fault of its own. The latest of them wait."""

    def add(tx, numbers):
        for number in numbers:
            at = now() - timedelta(hours=3, minutes=count - number)
            ticket = replace(model, title=f"fault {number}: {model.title}", storm=f"s{number}")
            ticket.created_at = at
            if number <= count - WAITING:
                ticket.status, ticket.closed_at = Status.DISMISSED, at
            tx.tickets.add(ticket)
        tx.tickets.flush()

    store = Store(paths)
    await store.start()
    for start in range(1, count + 1, 5_000):
        numbers = range(start, min(start + 5_000, count + 1))
        await store.write(lambda tx, numbers=numbers: add(tx, numbers))
    await store.close()


def send_alerts(engine):
    """Ten at a time, of 500 faults on as many hosts as it takes."""
    began, names = time.monotonic(), list(map("".join, itertools.product("bcdfghjk", repeat=3)))
    for batch in itertools.count():
        time.sleep(max(began + batch / 10 - time.monotonic(), 0))
        alerts = [
            {
                "status": "firing",
                "labels": {"alertname": f"Down{names[n % 500]}", "instance": f"web-{n}"},
                "startsAt": now().isoformat(),
                "fingerprint": f"{n:016x}",
            }
            for n in range(batch * 10, batch * 10 + 10)
        ]
        status, reply = engine.http("POST", "/alerts/alertmanager", {"alerts": alerts})
        assert status == 200, reply


def first_frames(env, top_row, runs):
    contenders = {"ready": [sys.executable, "-c", EMPTY_APP], top_row: AUTOFIX}
    seconds = {text: [] for text in contenders}
    for _ in range(runs + 1):
        for text, command in contenders.items():
            with Session(command, env) as session:
                session.until(text)
                seconds[text].append(time.perf_counter() - session.began)
    return [median(each[1:]) for each in seconds.values()]


def move_down(session, rows):
    """Returns each key's milliseconds, and the bytes sent until it was painted."""
    gaps, milliseconds, sizes = random.Random(1), [], []
    for row in rows:
        session.rest(gaps.uniform(0.03, 0.3))
        pressed = time.perf_counter()
        session.press("j")
        sizes.append(session.until(row))
        milliseconds.append((time.perf_counter() - pressed) * 1000)
    return milliseconds, sizes


def measure(engine, tickets, runs, keys):
    """Yields each finding, and whether it meets its target."""
    unset = "PYTHONDONTWRITEBYTECODE", "NO_COLOR", "COLUMNS", "LINES"
    env = {name: value for name, value in engine.env.items() if name not in unset}
    env |= {"TERM": "xterm-256color", "PYTHONPYCACHEPREFIX": str(engine.home / "bytecode")}
    top_row, *rows = (f"▌HIGH fault {tickets - n}:" for n in range(keys + 1))

    empty, ours = first_frames(env, top_row, runs)
    said = f"first frame   {ours:.3f} s, {ours / empty:.2f} times an empty app's {empty:.3f} s"
    yield said, ours / empty <= FIRST_FRAME_RATIO

    with Session(AUTOFIX, env) as session:
        session.until("Reasoning")
        session.rest(2)
        cpu, size = session.cpu_seconds, session.rest(IDLE_SECONDS)
        share = (session.cpu_seconds - cpu) / IDLE_SECONDS
        yield (
            f"idle          {share:.1%} of a core, {size} bytes",
            share < IDLE_CPU_SHARE and size == 0,
        )

        sender = multiprocessing.get_context("fork").Process(target=send_alerts, args=[engine])
        sender.start()
        try:
            began, cpu = time.monotonic(), session.cpu_seconds
            milliseconds, sizes = move_down(session, rows)
            took = time.monotonic() - began
            rate = (sum(engine.client.overview().tickets.values()) - tickets) / took
            share = (session.cpu_seconds - cpu) / took
            megabytes = session.peak_megabytes
            with Session([sys.executable, "-c", EMPTY_APP], env) as empty_app:
                empty_app.until("ready")
                floor, _ = move_down(empty_app, [f"press {n + 1}." for n in range(keys // 2)])
        finally:
            sender.kill()
        said = f"key to paint  {_spread(milliseconds)}, {median(sizes) / 1000:.1f} kB"
        yield said, quantiles(milliseconds, n=20)[-1] < KEY_MILLISECONDS
        yield f"empty app's   {_spread(floor)}", True
        yield f"meanwhile     {rate:.0f} tickets a second, {share:.0%} of a core", rate > 95
        yield f"memory        {megabytes:.0f} MB", megabytes < MEGABYTES


def _spread(milliseconds):
    return (
        f"{quantiles(milliseconds, n=20)[-1]:.1f} ms at p95, median {median(milliseconds):.1f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tickets", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--keys", type=int, default=200)
    options = parser.parse_args()
    missed = False
    with Engine() as engine:
        engine.report("ERROR orders-api: connection pool exhausted (code 53300)")
        [model] = engine.client.tickets().tickets
        engine.stop()
        asyncio.run(fill(engine.paths, model, options.tickets))
        engine.start()
        print(f"{options.tickets} tickets stored, load {os.getloadavg()[0]:.1f}")
        for finding, is_met in measure(engine, options.tickets, options.runs, options.keys):
            print(finding if is_met else f"{finding}  MISSED", flush=True)
            missed |= not is_met
    sys.exit(missed)


if __name__ == "__main__":
    main()
