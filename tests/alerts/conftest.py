import pytest

from tests.support.engine import Engine


@pytest.fixture(scope="session")
def shared_engine(ssh_server):
    """One engine for many tests, each of which uses alerts and sources of its own."""
    with Engine(ssh_server.config) as running:
        yield running


@pytest.fixture
def engine(shared_engine):
    usual = dict(shared_engine.settings)
    yield shared_engine
    shared_engine.settings = usual
    shared_engine.configure()
    shared_engine.client.overview()
