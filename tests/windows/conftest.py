import pytest

from tests.support.powershell import find_pwsh, windows_host


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    if not find_pwsh():
        pytest.skip("pwsh is not installed: python -m tests.support.powershell")
    with windows_host(tmp_path_factory.mktemp("windows")) as server:
        yield server
