"""Starts a private engine when none runs."""

import fcntl
import os
import socket
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from autofix_tui.config.paths import Paths
from autofix_tui.domain.errors import UnavailableError

if TYPE_CHECKING:
    import subprocess

START_SECONDS = 60
ENGINE_RUN = sys.executable, "-P", "-m", "autofix_tui", "engine", "run"
"""With -P, no module is imported from the folder that the engineer happens to be in."""


def answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
        except OSError:
            return False
    return True


def is_running(paths: Paths) -> bool:
    """Whether an engine holds the lock: it may be starting, serving or finishing its runs."""
    if not paths.lock.exists():
        return False
    with paths.lock.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def start_engine(paths: Paths) -> None:
    """Returns once the socket answers. Clients that race take turns, so one engine starts."""
    paths.create()
    deadline = time.monotonic() + START_SECONDS
    with open(paths.log, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        try:
            log_size = log.seek(0, os.SEEK_END)
            engine = None
            while not answers(paths.socket):
                if engine is None and not is_running(paths):
                    engine = _spawn(paths, log.fileno())
                elif engine is not None and engine.poll() is not None:
                    log.seek(log_size)
                    said = log.read().decode(errors="replace").strip().removeprefix("Error: ")
                    raise UnavailableError(f"The engine did not start. {said}")
                if time.monotonic() > deadline:
                    raise UnavailableError(f"The engine does not answer. See {paths.log}.")
                time.sleep(0.01)
        finally:
            # The engine writes to the same open file, so closing ours would not release it.
            fcntl.flock(log, fcntl.LOCK_UN)


def _spawn(paths: Paths, log: int) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that it outlives the login."""
    import subprocess  # here, as most commands find the engine running

    home = {"AUTOFIX_HOME": str(paths.state_dir)} if paths.config_dir == paths.state_dir else {}
    return subprocess.Popen(
        ENGINE_RUN,
        env=os.environ | home,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )
