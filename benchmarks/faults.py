"""Made-up faults that are all distinct, and much alike: twenty errors across many services."""

import json
import random
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from autofix_tui.domain.clock import now
from autofix_tui.domain.lessons import Kind, Lesson, Proof
from autofix_tui.domain.runbooks import Runbook
from autofix_tui.rules.signatures import signature_of
from tests.support.engine import Engine
from tests.support.model import model_folder
from tests.support.sshd import Sshd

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
    "checksum mismatch at offset {n}": "has damaged data files",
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


@contextmanager
def engine_with_model(env=(), **sections):
    with TemporaryDirectory() as folder, Sshd(Path(folder)) as sshd:
        engine = Engine(sshd.config, memory={"model": str(model_folder())}, **sections)
        engine.env |= env
        with engine:
            yield engine


def history(count):
    """A file to import, with one record of each of the first faults."""
    return "".join(json.dumps(Fault(number).lesson()) + "\n" for number in range(count)).encode()


def runs_of(fault, count):
    """An export in which one runbook has fixed this fault so often, on a thousand hosts."""
    signature, began = signature_of(fault.report()), now() - timedelta(minutes=count)
    return msgspec.json.Encoder().encode_lines(
        Lesson(
            id=f"{fault.id}-run-{number}",
            kind=Kind.WORKED,
            at=began + timedelta(minutes=number),
            by="asha",
            signature=signature.text,
            text=signature.excerpt,
            ref=f"T-{number}",
            runbook=Runbook((fault.lesson()["fix"],), "curl -fsS localhost:8080/health"),
            host=f"web-{number % 1000}",
            group="prod",
            origin="prod",
            proof=Proof.VERIFIED,
            approval=f"approval-{number}",
        )
        for number in range(count)
    )
