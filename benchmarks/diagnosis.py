"""Times a diagnosis through the API, beside a tuned Hindsight's recall over 1,000 records.

    python -m benchmarks.diagnosis

The lessons are all distinct, and much alike: twenty errors across thousands of services. A known
signature comes with new times and numbers, and no new wording is asked twice. The contenders take
turns, and Hindsight is a real local server. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import random
import socket
import sys
import time
import uuid
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.rules.signatures import signature_of
from tests.support.engine import Engine
from tests.support.hindsight import real_server
from tests.support.model import model_folder

HINDSIGHT_RECORDS = 1000
KNOWN, NEW, HINDSIGHT = "known signature", "new wording", "Hindsight recall"

FAULTS = {
    "connection pool exhausted after {n}ms": "has no database connections left",
    "upstream returned 502 Bad Gateway": "shows bad gateway pages",
    "upstream returned 504 after {n}s": "runs into gateway timeouts",
    "write failed: [Errno 28] No space left on device": "has filled its disk",
    "accept failed: [Errno 24] Too many open files": "ran out of file descriptors",
    "java.lang.OutOfMemoryError: Java heap space": "needs more memory for the jvm",
    "certificate has expired {n} days ago": "has an old tls cert",
    "deadlock detected in transaction {n}": "has queries locking each other",
    "dial tcp 10.0.0.7:6379: connection refused": "cannot talk to its cache",
    "consumer is {n} messages behind": "has a growing queue backlog",
    "lookup of the ledger failed: no such host": "cannot resolve names",
    "token rejected with status 401": "is being logged out by its backend",
    "worker exited with code 137": "keeps getting killed",
    "listen failed: address already in use": "cannot bind its port",
    "permission denied on /var/spool/out": "is not allowed to write files",
    "replica lag is {n}s and rising": "reads stale data from the standby",
    "rate limit exceeded, retry in {n}s": "is being throttled",
    "checksum mismatch in segment {n}": "has damaged data files",
    "health check timed out after {n}ms": "does not answer its probes",
    "lock wait timeout after {n}s": "hangs behind a long transaction",
}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Fault:
    def __init__(self, number):
        service, kind = divmod(number, len(FAULTS))
        digits = (service // len(SYLLABLES) ** place % len(SYLLABLES) for place in range(3))
        self.service = "".join(SYLLABLES[digit] for digit in digits) + "-api"
        self.error, self.in_words = list(FAULTS.items())[kind]
        self.id = f"lesson-{number}"

    def report(self):
        stamp = f"2026-03-{random.randint(10, 28)}T10:{random.randint(10, 59)}:07Z"
        error = self.error.format(n=random.randint(1000, 9000))
        return f"{stamp} web-{random.randint(1, 40)} {self.service}[2211]: ERROR {error}"

    def lesson(self):
        return {"id": self.id, "text": self.report(), "fix": f"systemctl restart {self.service}"}


def call(connection, method, path, body=None, headers=None):
    """Seconds taken, and the reply."""
    content = json.dumps(body) if body else None
    began = time.perf_counter()
    connection.request(
        method, path, content, {"Content-Type": "application/json", **(headers or {})}
    )
    response = connection.getresponse()
    reply = response.read()
    seconds = time.perf_counter() - began
    assert response.status == 200, reply
    return seconds, json.loads(reply)


class Autofix:
    def __init__(self, stack, lessons):
        self.engine = stack.enter_context(Engine(memory={"model": str(model_folder())}))
        self.unasked = itertools.cycle(random.sample(range(lessons), lessons))
        file = self.engine.home / "lessons.jsonl"
        file.write_text("".join(json.dumps(Fault(each).lesson()) + "\n" for each in range(lessons)))
        began = time.perf_counter()
        self.engine.json("memory", "import", file)
        print(f"Imported {lessons:,} lessons in {time.perf_counter() - began:.0f} s.")
        self.connection = HTTPConnection("autofix")
        self.connection.sock = stack.enter_context(socket.socket(socket.AF_UNIX))
        self.connection.sock.connect(str(self.engine.paths.socket))

    def known(self):
        fault = Fault(next(self.unasked))
        seconds, match = self._diagnose(fault.report())
        assert match["ref"] == fault.id and match["similarity"] >= SAME_FAULT, match
        return seconds

    def new(self):
        fault = Fault(next(self.unasked))
        seconds, match = self._diagnose(f"it looks like {fault.service} {fault.in_words}")
        assert not match or match["similarity"] < SAME_FAULT, match
        return seconds

    def megabytes(self):
        status = Path(f"/proc/{self.engine.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1024

    def _diagnose(self, text):
        seconds, reply = call(self.connection, "POST", "/api/v1/diagnose", {"text": text})
        return seconds, reply["match"]


class Hindsight:
    """At its fastest: no model call, no reranker, no graph, and a short reply."""

    def __init__(self, stack, url):
        address = urlsplit(url)
        kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
        self.connection = kind(address.netloc)
        self.bank = f"{address.path.rstrip('/')}/v1/default/banks/benchmark-{uuid.uuid4().hex}"
        off = "observations", "graph_retrieval", "temporal_retrieval", "reranking"
        tuning = {"retain_extraction_mode": "chunks"} | {f"enable_{each}": False for each in off}
        self._call("PUT", "", tuning)
        stack.callback(self._delete_bank)
        for start in range(0, HINDSIGHT_RECORDS, 50):
            faults = map(Fault, range(start, start + 50))
            items = [{"content": self._text(each), "document_id": each.id} for each in faults]
            self._call("POST", "/memories", {"items": items})

    def recall(self):
        query = self._text(Fault(random.randrange(HINDSIGHT_RECORDS)))
        seconds, reply = self._call("POST", "/memories/recall", {"query": query, "max_tokens": 512})
        assert reply["results"], reply
        return seconds

    def _text(self, fault):
        return signature_of(fault.report()).text

    def _delete_bank(self):
        self.connection.close()
        self._call("DELETE", "")

    def _call(self, method, path, body=None):
        key = os.environ.get("HINDSIGHT_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return call(self.connection, method, self.bank + path, body, headers)


def measure(autofix, hindsight, rounds):
    """Milliseconds by contender. They take turns, ten requests at a time, after an untimed turn."""
    contenders = {KNOWN: autofix.known, NEW: autofix.new, HINDSIGHT: hindsight.recall}
    hindsight.connection.close()  # it has timed out during the import
    samples = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name in random.sample(list(contenders), len(contenders)):
            samples[name] += [1000 * contenders[name]() for _ in range(10)]
    return {name: taken[10:] for name, taken in samples.items()}


def show(lessons, samples):
    """Returns whether no target was missed."""
    targets = {KNOWN: 15, NEW: 4 if lessons <= 10_000 else 2}
    met = True
    for name, taken in samples.items():
        line = (
            f"  {name:18} median {median(taken):6.2f} ms, p95 {quantiles(taken, n=20)[-1]:6.2f} ms"
        )
        if name in targets:
            ratio = median(samples[HINDSIGHT]) / median(taken)
            met &= ratio >= targets[name]
            verdict = "met" if ratio >= targets[name] else "MISSED"
            line += f", 1/{ratio:.1f} of Hindsight's (target 1/{targets[name]}: {verdict})"
        print(line)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lessons", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=20, help="turns of ten requests each")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.lessons) < 1:
        parser.error("--rounds and --lessons must be at least 1")
    random.seed(1)
    met = True
    with ExitStack() as outer:
        server = outer.enter_context(real_server())
        os.environ["HINDSIGHT_API_KEY"] = server.api_key
        hindsight = Hindsight(outer, server.url)
        for lessons in arguments.lessons:
            with ExitStack() as stack:
                autofix = Autofix(stack, lessons)
                met &= show(lessons, measure(autofix, hindsight, arguments.rounds))
                print(f"  engine: {autofix.megabytes():.0f} MB; load {os.getloadavg()[0]:.1f}")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
