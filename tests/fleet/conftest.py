import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import uvloop

from tests.support.fleet import Rig
from tests.support.relay import Relay
from tests.support.sshd import Sshd


def pytest_asyncio_loop_factories(item):
    """The engine's own, unless a test stands in for DNS: uvloop asks the C library itself."""
    return {"loop": asyncio.new_event_loop if "dns" in item.name else uvloop.new_event_loop}


@pytest.fixture
def serve():
    """Starts servers, in a folder that an ordinary user can enter too."""
    with ExitStack() as stack:

        def start(*options):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.chmod(0o755)
            return stack.enter_context(Sshd(folder, *options))

        yield start


@pytest.fixture
def sshd(serve):
    return serve()


@pytest.fixture
async def rig(sshd, tmp_path):
    rig = Rig(tmp_path, sshd.client_config())
    yield rig
    await rig.fleet.close()


@pytest.fixture
def relay(sshd, rig):
    """Puts a relay between the rig and its server."""
    with Relay(sshd.port) as relay:
        alias = f"[127.0.0.1]:{sshd.port}"
        rig.config.write_text(sshd.client_config(Port=relay.port, HostKeyAlias=alias))
        yield relay
