"""How quickly the `autofix` command answers, beside a bare start of Python.

    python -m benchmarks.commands

Exits 1 if `list` misses its target.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.support.engine import Engine

ROUNDS = 20
TICKETS = 200
LIST_TARGET = 9
AUTOFIX = str(Path(sys.executable).with_name("autofix"))
CONTENDERS = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "autofix list": [AUTOFIX, "list"],
    "autofix show": [AUTOFIX, "show", "T-1"],
    "autofix submit": [AUTOFIX, "submit", "nginx is down"],
    "autofix diagnose": [AUTOFIX, "diagnose", "nginx is down"],
}


def main():
    subprocess.run([sys.executable, "-m", "compileall", "-q", "autofix_tui"], check=True)
    times = {name: [] for name in CONTENDERS}
    with Engine() as engine:
        for number in range(TICKETS):
            engine.client.submit("nginx is down", f"web-{number}")
        for _ in range(ROUNDS):
            for name, argv in CONTENDERS.items():
                began = time.perf_counter()
                subprocess.run(argv, env=engine.env, stdout=subprocess.DEVNULL, check=True)
                times[name].append(time.perf_counter() - began)
    floor = median(times["python -c pass"])
    for name, taken in times.items():
        print(f"{name:18}{1000 * median(taken):7.1f} ms{median(taken) / floor:6.1f} times")
    sys.exit(median(times["autofix list"]) > LIST_TARGET * floor)


if __name__ == "__main__":
    main()
