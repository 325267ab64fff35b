"""Each test runs in a process of its own, since the hub's client reads its address only once."""

import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from autofix_tui.memory.recall import model
from tests.support.model import model_folder

PROGRAM = """
import asyncio, pathlib, sys
from autofix_tui.config.settings import MemorySettings
from autofix_tui.memory.recall import Recall
from autofix_tui.rules.signatures import signature_of

async def main():
    recall = Recall(MemorySettings(download={download}), pathlib.Path("vectors"))
    recall.add("disk is full")
    recall.start()
    assert "numpy" not in sys.modules
    {steps}
    await recall.close()

asyncio.run(main())
"""
FETCH = "print((await recall.fetch_model()).message)"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        name = self.path.removeprefix(f"/{model.REPOSITORY}/resolve/main/")
        if not self.server.has_model or name not in (model.TOKENIZER, model.WEIGHTS):
            self.send_error(403)
            return None
        content = (model_folder() / name).read_bytes()
        self.send_response(200)
        self.send_header("ETag", f'"{sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        if content and self.server.stalls:
            self.server.stalled.touch()
            self.server.over.wait()
        elif content:
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    model_folder()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.has_model, server.stalls = [], True, False
        server.stalled, server.over = tmp_path / "stalled", threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def run(hub, tmp_path):
    def run(steps, download=True):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        }
        argv = [sys.executable, "-c", PROGRAM.format(steps=steps, download=download)]
        options = {"cwd": tmp_path, "env": environment, "text": True, "timeout": 60}
        return subprocess.check_output(argv, **options).strip()

    return run


def test_the_model_is_downloaded_once_and_again_if_damaged(run, hub, tmp_path):
    assert run(FETCH).startswith("on")
    hub.requests.clear()
    assert run(FETCH).startswith("on")
    assert hub.requests == []
    [weights] = tmp_path.glob(f".cache/autofix/*/{model.WEIGHTS}")
    weights.write_bytes(b"damaged")
    assert run(FETCH).startswith("on")


def test_nothing_is_fetched_when_downloads_are_off(run, hub):
    assert run(FETCH, download=False).startswith("off: there is no model")
    assert hub.requests == []


def test_a_refusal_is_reported(run, hub):
    hub.has_model = False
    assert run(FETCH).startswith("off: the model could not be downloaded")


def test_nothing_waits_for_a_stalled_download(run, hub):
    hub.stalls = True
    steps = """while not pathlib.Path("stalled").exists(): await asyncio.sleep(0.02)
    await recall.indexed()
    print(recall.state, (await recall.suggest(signature_of("our disk is nearly full"))).known)"""
    assert run(steps) == "downloading disk is full"
