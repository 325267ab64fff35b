"""Clocks and gauges that several benchmarks read."""

import os
import time
from pathlib import Path
from statistics import median


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def typical(action, *arguments, rounds=15):
    """The median of `rounds` timed turns, after an untimed one."""
    action(*arguments)
    return median(timed(action, *arguments) for _ in range(rounds))


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid):
    """Resident memory."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
