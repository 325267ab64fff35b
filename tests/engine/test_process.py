"""Starting, finding and stopping the engine."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from autofix_tui.domain.requests import Approval
from autofix_tui.domain.runs import Outcome
from tests.support.engine import AUTOFIX, Engine
from tests.support.fleet import ssh_agent


@pytest.fixture
def home():
    """A home whose engine is left for a client to start."""
    engine = Engine()
    yield engine
    engine.cli("engine", "stop")
    engine.__exit__()


def test_racing_clients_start_one_engine(home):
    assert home.cli("engine", "status").returncode == 1
    with ThreadPoolExecutor(4) as pool:
        pids = {
            reply["pid"] for reply in pool.map(lambda _: home.json("engine", "start"), range(4))
        }
    assert pids == {home.json("engine", "status")["pid"]}
    assert home.paths.log.read_text().count("\n") == 1
    assert "running already" in home.cli("engine", "run").stderr

    assert home.cli("engine", "stop").returncode == 0
    assert not home.paths.socket.exists()
    assert "not running" in home.cli("engine", "stop").stderr


def test_the_engine_outlives_the_login_that_started_it(home):
    script = '"$@" list && echo ready && sleep 60'
    login = subprocess.Popen(
        ["sh", "-c", script, "sh", *AUTOFIX],
        env=home.env,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert b"ready\n" in iter(login.stdout.readline, b"")
    pid = home.client.overview().pid
    os.killpg(login.pid, signal.SIGHUP)
    login.communicate()
    os.kill(pid, signal.SIGHUP)
    assert home.client.overview().pid == pid


def test_a_killed_engine_is_replaced_by_the_next_client(home):
    home.start()
    home.client.submit("nginx is down")
    home.kill()
    assert home.json("list")["total"] == 1


def test_every_file_is_private(home):
    home.paths.config.chmod(0o600)
    assert home.cli("submit", "nginx is down", "--wait", umask=0).returncode == 0
    assert {path.name for path in home.home.iterdir()} >= {"engine.sock", "autofix.db", "audit.key"}
    for path in home.home.rglob("*"):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path


def test_without_a_home_the_xdg_folders_are_used(home):
    env = {name: value for name, value in home.env.items() if name != "AUTOFIX_HOME"}
    env |= {"XDG_CONFIG_HOME": str(home.home / "c"), "XDG_DATA_HOME": str(home.home / "d")}
    (home.home / "c/autofix").mkdir(parents=True)
    home.paths.config.rename(home.home / "c/autofix/config.toml")
    try:
        assert "staging" in home.cli("hosts", "list", env=env).stdout
        assert (home.home / "d/autofix/autofix.db").exists()
    finally:
        home.cli("engine", "stop", env=env)


def test_a_mistake_in_the_config_is_named_by_the_client_and_the_doctor(home):
    home.configure(gate={"treshold": 0.9})
    for command in "list", "doctor":
        done = home.cli(command)
        assert done.returncode == 1
        assert (
            "`gate.treshold` is not a setting. Did you mean `threshold`?"
            in done.stderr + done.stdout
        )


def test_a_damaged_store_is_named(home):
    home.paths.store.write_bytes(b"not a database " * 100)
    assert "autofix.db, cannot be used" in home.cli("list").stderr


def test_a_client_of_another_version_is_told_what_to_do_and_can_do_it(engine):
    older = {"Autofix-Version": "0.0.1"}
    status, reply = engine.http("POST", "/tickets", {"text": "nginx is down"}, older)
    assert (status, engine.client.tickets().total) == (409, 0)
    assert "autofix engine stop" in reply["error"]
    assert engine.http("POST", "/engine/stop", headers=older)[0] == 200
    assert engine.process.wait() == 0


def test_stopping_lets_a_run_end(engine, fault):
    ticket = fault.strike(engine)
    engine.client.approve(ticket.id, Approval((f"sleep 0.5; {fault.fix}",), fault.probe))
    engine.stop()
    engine.start()
    assert engine.client.ticket(ticket.id).run.verified


def test_a_new_logins_agent_is_picked_up(home, ssh_server, tmp_path):
    config, agent = tmp_path / "ssh_config", home.home / "agent"
    config.write_text(
        ssh_server.client_config(IdentityFile="none", IdentitiesOnly=None, IdentityAgent=None)
    )
    home.configure(ssh={"config": str(config)})
    home.start()
    ticket = home.report("nginx is down")
    assert home.approve(ticket, "true").run.outcome is Outcome.NEVER_STARTED

    with ssh_agent(agent, ssh_server.key):
        home.cli("list", env=home.env | {"SSH_AUTH_SOCK": str(agent)})
        assert home.approve(ticket, "true").run.outcome is Outcome.WORKED


def test_plain_commands_import_neither_the_engine_nor_textual(engine):
    argv = [sys.executable, "-X", "importtime", *AUTOFIX[1:], "list"]
    imported = subprocess.run(argv, env=engine.env, capture_output=True, text=True).stderr
    assert "msgspec" in imported
    for heavy in "aiohttp", "asyncssh", "sqlalchemy", "numpy", "textual", "rich":
        assert f" {heavy}\n" not in imported
