"""Diagnosis and memory, at 10,000 and 100,000 lessons.

A diagnosis through the API stands beside a tuned Hindsight's recall over 1,000 records, on a real
local server. A known signature comes with new times and numbers, no new wording is asked twice, and
the contenders take turns. The larger memory's other figures stand beside the smaller one's.
"""

import itertools
import json
import random
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import median

from autofix_tui.domain.requests import FixTried
from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.rules.signatures import signature_of
from benchmarks.faults import Fault, engine_with_model, history, runs_of
from benchmarks.measuring import timed, typical
from benchmarks.table import Figure
from tests.support.hindsight import real_server

USUAL_LESSONS = 10_000
HINDSIGHT_RECORDS = 1000
HARDLY_SLOWER = 2
TEN_TIMES = 10
START = "Start to first diagnosis"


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


def connected(engine):
    connection = HTTPConnection("autofix")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(str(engine.paths.socket))
    return closing(connection)


def diagnose(connection, text):
    seconds, reply = call(connection, "POST", "/api/v1/diagnose", {"text": text})
    return seconds, reply["match"]


def known(connection, fault):
    seconds, match = diagnose(connection, fault.report())
    assert match["ref"] == fault.id and match["similarity"] >= SAME_FAULT, match
    return seconds


def new(connection, fault):
    seconds, match = diagnose(connection, f"it looks like {fault.service} {fault.in_words}")
    assert not match or match["similarity"] < SAME_FAULT, match
    return seconds


class Hindsight:
    """At its fastest: no model call, no reranker, no graph, and a short reply."""

    def __init__(self, server, records):
        self.server, self.records = server, records
        self.connection = HTTPConnection(server.url.removeprefix("http://"))
        self.bank = f"/v1/default/banks/benchmark-{uuid.uuid4().hex}"
        off = "observations", "graph_retrieval", "temporal_retrieval", "reranking"
        tuning = {"retain_extraction_mode": "chunks"} | {f"enable_{each}": False for each in off}
        self._call("PUT", "", tuning)
        for start in range(0, records, 50):
            faults = map(Fault, range(start, start + 50))
            items = [{"content": self._text(each), "document_id": each.id} for each in faults]
            self._call("POST", "/memories", {"items": items})

    def recall(self):
        query = self._text(Fault(random.randrange(self.records)))
        seconds, reply = self._call("POST", "/memories/recall", {"query": query, "max_tokens": 512})
        assert reply["results"], reply
        return seconds

    def _text(self, fault):
        return signature_of(fault.report()).text

    def _call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.server.api_key}"}
        return call(self.connection, method, self.bank + path, body, headers)


def in_turns(*contenders, rounds=20):
    """The median of each. They take turns, ten requests at a time, after an untimed turn."""
    samples = {contender: [] for contender in contenders}
    for _ in range(1 + rounds):
        for contender in random.sample(contenders, len(contenders)):
            samples[contender] += [contender() for _ in range(10)]
    return [median(taken[10:]) for taken in samples.values()]


def diagnoses(engine, lessons, hindsight, share_for_new):
    unasked = map(Fault, itertools.cycle(random.sample(range(lessons), lessons)))
    hindsight.connection.close()  # it has timed out during the import
    with connected(engine) as connection:
        of_known, of_new, recall = in_turns(
            lambda: known(connection, next(unasked)),
            lambda: new(connection, next(unasked)),
            hindsight.recall,
        )
    work, peer = f"Diagnosis, {lessons:,} lessons", ("Hindsight's recall", recall)
    yield Figure(f"{work}, known signature", of_known, beside=peer, at_most=1 / 15)
    yield Figure(f"{work}, new wording", of_new, beside=peer, at_most=share_for_new)


def start_to(engine, answer):
    engine.stop()
    began = time.perf_counter()
    engine.start()
    with connected(engine) as connection:
        answer(connection, Fault(7))
    return time.perf_counter() - began


def longest_wait(engine, work):
    """Of the diagnoses that are asked for, one after another, while the work is done."""
    with connected(engine) as connection, ThreadPoolExecutor() as pool:
        waits, working = [known(connection, Fault(7))], pool.submit(work)
        while not working.done():
            waits.append(known(connection, Fault(7)))
        working.result()
    return max(waits)


def upkeep(engine):
    """Seconds by work, with the most times that ten times the lessons may take."""

    def export():
        return sum(map(len, engine.client.export_memory()))

    def listing(search):
        with connected(engine) as connection:
            return typical(call, connection, "GET", f"/api/v1/runbooks?search={search}")

    return {
        "Export": (typical(export, rounds=3), TEN_TIMES),
        "Longest wait of a diagnosis during an export": (longest_wait(engine, export), None),
        "Longest wait during the first search": (longest_wait(engine, lambda: listing("a")), None),
        "Runbooks, a page": (listing(""), HARDLY_SLOWER),
        "Runbooks, search for one service": (listing(Fault(7).service), HARDLY_SLOWER),
        "Runbooks, search that finds every one": (listing("restart+deadlock"), HARDLY_SLOWER),
        START: (median(start_to(engine, known) for _ in range(3)), TEN_TIMES),
        "Start to a diagnosis that needs the model": (start_to(engine, new), TEN_TIMES),
    }


def by_size(lessons, hindsight):
    def measure(lessons, share_for_new):
        with engine_with_model() as engine:
            (file := engine.home / "history.jsonl").write_bytes(history(lessons))
            importing = timed(engine.json, "memory", "import", file)
            yield from diagnoses(engine, lessons, hindsight, share_for_new)
            return {"Import": (importing, TEN_TIMES), **upkeep(engine)}

    usual = yield from measure(lessons, 1 / 4)
    large = yield from measure(10 * lessons, 1 / 2)
    for work, (seconds, most) in large.items():
        smaller = usual[work][0]
        if work == START:
            yield Figure(f"{work}, {lessons:,} lessons", smaller, at_most=0.7)
        beside = f"{lessons:,} lessons", smaller
        yield Figure(f"{work}, {10 * lessons:,} lessons", seconds, beside=beside, at_most=most)


def by_runs(runs):
    """Each turn files a report, records a fix for it and reads the ticket with its timeline."""
    seldom, often, hosts = Fault(0), Fault(21), (f"web-{number}" for number in itertools.count())

    def learn(fault):
        ticket = engine.report(fault.report(), next(hosts))
        engine.client.record_outcome(ticket.id, FixTried(True, (fault.lesson()["fix"],)))
        assert engine.client.ticket(ticket.id).timeline[-1].ref == ticket.id

    with engine_with_model() as engine:
        engine.client.import_file("runs.jsonl", runs_of(seldom, 10) + runs_of(often, runs))
        with connected(engine) as connection:
            diagnosing = in_turns(
                lambda: diagnose(connection, seldom.report())[0],
                lambda: diagnose(connection, often.report())[0],
            )
        learning = in_turns(lambda: timed(learn, seldom), lambda: timed(learn, often), rounds=4)
    for work, (few, many) in ("Diagnosis", diagnosing), ("Report, outcome and timeline", learning):
        yield Figure(f"{work} after {runs:,} runs", many, beside=("after 10", few), at_most=1.5)


def figures(options):
    random.seed(1)
    lessons = max(100, int(USUAL_LESSONS * options.scale))
    yield from by_runs(lessons)
    with real_server() as server:
        hindsight = Hindsight(server, min(lessons, HINDSIGHT_RECORDS))
        with closing(hindsight.connection):
            yield from by_size(lessons, hindsight)
