import tempfile
from pathlib import Path

import pytest

from autofix_tui.demo.front import Demo


@pytest.fixture
def temporary():
    """The demo's TMPDIR. pytest's own folders are too long for it to use."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def client(monkeypatch, tmp_path):
    """A client of a demo that has just begun."""
    monkeypatch.setenv("AUTOFIX_HOME", str(tmp_path))  # Puts back what connecting changes.
    with Demo() as demo:
        connected = demo.connect()
        yield connected
        assert "Traceback" not in connected.connection.paths.log.read_text()
