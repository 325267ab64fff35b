"""How often the command policy is right, and how its time grows. No command is ever run.

    python benchmarks/policy.py [--misses] FILE...

A file is JSON Lines of {command, shell, risk}, or lines under headings such as `[sh read]`.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from autofix_tui.rules.policy import Policy

GROWING = {
    "pipeline": ("sh", "cat /var/log/a | ", "wc"),
    "arguments": ("sh", "cat /var/log/a*b ", ""),
    "sql": ("sh", "psql -c 'select count(*) from t'; ", ""),
    "open quotes": ("sh", '"$( ', ""),
    "powershell": ("powershell", "Get-Service a | ", "ft"),
}


def labelled(file: Path) -> Iterator[tuple[str, str, str]]:
    shell = risk = ""
    for line in file.read_text().splitlines():
        if file.suffix == ".jsonl":
            item = json.loads(line)
            yield item["command"], item["shell"], item["risk"]
        elif line.startswith(("[sh ", "[powershell ")):
            shell, risk = line.strip("[]").split()
        elif line and not line.startswith("#"):
            yield line.replace("⏎", "\n"), shell, risk


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def score(file: Path, show_misses: bool) -> None:
    policy, total, right, unsafe, spent = Policy.load(), Counter(), Counter(), 0, 0.0
    for command, shell, risk in labelled(file):
        spent += seconds(policy.classify, command, shell)
        verdict = policy.classify(command, shell)
        total[risk] += 1
        right[risk] += verdict.risk == risk
        unsafe += verdict.risk == "read" and risk != "read"
        if show_misses and verdict.risk != risk:
            print(f"  {risk} as {verdict.risk}: {command!r}: {verdict.reason}")
    shares = ", ".join(f"{risk} {right[risk]}/{total[risk]}" for risk in total)
    each = 1000 * spent / total.total()
    print(f"{file.name}: {shares}; writes classed read: {unsafe}; {each:.2f} ms a line")


def growth() -> None:
    print(f"load: {1000 * min(seconds(Policy.load) for _ in range(5)):.0f} ms")
    for name, (shell, unit, end) in GROWING.items():
        lines = [unit * (size // len(unit)) + end for size in (2000, 16000)]
        short, long = (
            min(seconds(Policy.load().classify, line, shell) for _ in range(3)) for line in lines
        )
        print(f"{name}: 8 times the text takes {long / short:.1f} times as long ({long:.3f} s)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    for one in options.files:
        score(one, options.misses)
    if not options.misses:
        growth()
