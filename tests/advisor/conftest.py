import pytest

from tests.support.engine import HOSTS, Engine
from tests.support.groq import Groq

GROUPS = [
    *HOSTS,
    {"match": ["lab-*"], "group": "lab", "investigate": True, "protected_paths": ["/var/log/*"]},
    {"match": ["vault-*"], "group": "vault", "investigate": True},
    {"match": ["frozen-*"], "group": "frozen", "read_only": True},
    {"match": ["win-*"], "group": "office", "shell": "powershell"},
]


@pytest.fixture
def groq(monkeypatch):
    """Whatever the environment held, a client can only reach this server."""
    with Groq() as server:
        monkeypatch.setenv("GROQ_BASE_URL", server.url)
        monkeypatch.setenv("GROQ_API_KEY", "key-of-the-tests")
        yield server


@pytest.fixture
def engine(ssh_server, groq):
    with Engine(ssh_server.config, hosts=GROUPS, groq={"base_url": groq.url}) as running:
        yield running
