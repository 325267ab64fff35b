import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support.engine import Engine, Fault
from tests.support.postgres import Postgres
from tests.support.sshd import Sshd

ON_BOTH_STORES = "store", "triage"

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# No test may reach for the keys of whoever runs it.
os.environ.pop("SSH_AUTH_SOCK", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules a worker happens to have imported.
providers._get_local_constants = providers.Constants


@pytest.fixture(scope="session")
def ssh_server(tmp_path_factory):
    """One real sshd that stands for every host."""
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    with Postgres() as server:
        yield server


def pytest_generate_tests(metafunc):
    if "store" in metafunc.fixturenames and metafunc.definition.path.parent.name in ON_BOTH_STORES:
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def store(request):
    """The `[store]` section."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return {}
    return {"url": request.getfixturevalue("postgresql").new_database()}


@pytest.fixture
def engine(ssh_server, store):
    with Engine(ssh_server.config, store=store) as running:
        yield running


@pytest.fixture
def fault(tmp_path):
    return Fault(tmp_path)
