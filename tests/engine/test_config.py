"""Reading and editing config.toml."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from autofix_tui.config.editing import add_host, remove_host
from autofix_tui.config.loading import load_settings, parse_settings
from autofix_tui.config.paths import Paths
from autofix_tui.domain.errors import ConfigError, ConflictError, NotFoundError
from autofix_tui.domain.requests import NewHost
from autofix_tui.triage.configuration import Configuration

WINDOW = "start = 2027-01-01T10:00:00Z\nend = 2027-01-01T11:00:00Z"
CONFIG = """\
# Ours.
[[hosts]]
match = ["web-*", "Db-1"]  # front and back
group = "prod"
allow = ["systemctl restart *"]
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "config.toml").write_text(CONFIG)
    return tmp_path / "config.toml"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[gate]\nthreshold = 85", "`gate.threshold`: Expected `float` <= 1"),
        ("[gate]\nthreshold = nan", "`gate.threshold`"),
        ("[gates]", "`gates` is not a setting. Did you mean `gate`?"),
        ("[ssh]\nzzz = 1", "Known here: config, "),
        (
            '[[hosts]]\nmatch = ["a"]\nautonomy = "yes"',
            '`hosts[0].autonomy` must be "ask" or "auto"',
        ),
        ('[[hosts]]\nmatch = "a"', "`hosts[0].match`: Expected `array`, got `str`"),
        ('[[hosts]]\nmatch = ["a b"]', "`hosts[0].match[0]`"),
        ('[[hosts]]\ngroup = "a"', "missing required field `match`"),
        ('[team]\nsocket = "/run/a"\nadmin = ["a"]', "Did you mean `admins`?"),
        ("[[maintenance]]\nstart = 2027-01-01T10:00:00\nend = 2027-01-01T11:00:00Z", "timezone"),
        ("[[maintenance]]\nstart = 2027-01-01T10:00:00Z\nend = 2027-01-01T09:00:00Z", "after"),
        (f"[[maintenance]]\n{WINDOW}\ngroups = ['Prod']", "`maintenance.groups` names Prod"),
        ("[gate\n", "not valid TOML"),
        ("[gate]\nthreshold =\u00a00.9", "That is a no-break space"),
        ("[ssh]\nconfig = “a”", "That is a left double quotation mark"),
    ],
)
def test_a_mistake_is_named_with_its_key(text, told):
    with pytest.raises(ConfigError) as raised:
        parse_settings(text, Path("config.toml"))
    assert told in str(raised.value)


def test_a_file_saved_on_windows_reads_the_same(config, tmp_path):
    (tmp_path / "windows").write_bytes(CONFIG.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_settings(tmp_path / "windows") == load_settings(config)


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("WEB-1", "web-1"),
        ("db-1", "Db-1"),
        ("web-1.evil.example", None),
        ("web-1\n", None),
        ("web-1 -oProxyCommand=x", None),
        ("root@web-1", None),
        ("web-*", None),
        ("db-10", None),
    ],
)
def test_only_allow_listed_names_are_hosts(config, name, found):
    host = load_settings(config).find_host(name)
    assert (host and host.name) == found


def test_the_first_entry_that_matches_decides(config):
    entries = {"a": '["web-?", "db-1"]', "b": '["Web-1", "web-10", "DB-1", "*"]', "c": '["x"]'}
    config.write_text(
        "".join(f'[[hosts]]\ngroup = "{g}"\nmatch = {m}\n' for g, m in entries.items())
    )
    settings = load_settings(config)
    named = {host.name: host.group for host in settings.named_hosts()}
    assert named == {"db-1": "a", "web-1": "a", "web-10": "b", "x": "b"}
    assert [settings.find_host(name).group for name in ("web-2", "web-20")] == ["a", "b"]
    assert replace(settings, hosts=()).find_host("db-1") is None


def test_the_audit_log_is_told_of_each_hosts_key(config):
    described = Configuration(Paths.under(config.parent)).described()
    assert (described["hosts[0].group"], described["hosts[0].autonomy"]) == ('"prod"', '"ask"')


def test_adding_and_removing_a_host_keeps_comments_and_the_groups_limits(config):
    add_host(config, NewHost("db-2", "prod"))
    add_host(config, NewHost("db-3", "prod", "auto"))
    add_host(config, NewHost("lab-*", "lab"))
    add_host(config, NewHost("lab-*", "lab"))
    settings = load_settings(config)
    assert [entry.match for entry in settings.hosts] == [
        ("web-*", "Db-1", "db-2"),
        ("db-3",),
        ("lab-*",),
    ]
    assert settings.find_host("db-3").entry.allow == ("systemctl restart *",)
    for name in "db-2", "DB-3", "lab-*":
        remove_host(config, name)
    assert config.read_text().strip() == CONFIG.strip()


def test_an_edit_that_would_not_take_effect_is_refused(config):
    with pytest.raises(ConflictError, match=r"web-\*"):
        add_host(config, NewHost("web-1", "staging", "auto"))
    with pytest.raises(ConflictError, match="still be allowed"):
        remove_host(config, "web-1")
    with pytest.raises(NotFoundError):
        remove_host(config, "db-9")
    assert config.read_text() == CONFIG
