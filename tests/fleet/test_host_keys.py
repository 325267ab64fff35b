import subprocess

import pytest
from msgspec.structs import replace

from autofix_tui.domain.errors import ForbiddenError, InvalidInputError, UnavailableError
from autofix_tui.domain.runs import Ending
from tests.support.sshd import make_key, public_half


def keygen(*arguments):
    return subprocess.run(["ssh-keygen", *arguments], check=True, capture_output=True).stdout


async def refusal(rig):
    result = await rig.run()
    assert result.ending is Ending.NEVER_STARTED
    return result.detail


@pytest.fixture
def certified(rig, serve, tmp_path):
    """A server whose key nobody lists, with a certificate from a trusted authority."""

    def start(principal="127.0.0.1"):
        authority, key = make_key(tmp_path / "ca"), make_key(tmp_path / "signed", "ecdsa")
        keygen("-s", authority, "-I", "web", "-z", "7", "-h", "-n", principal, f"{key}.pub")
        sshd = serve(f"HostKey {key}", f"HostCertificate {key}-cert.pub")
        sshd.known_hosts.write_text(f"@cert-authority * {public_half(authority)}\n")
        rig.config.write_text(sshd.client_config(RevokedHostKeys=tmp_path / "revoked"))
        (tmp_path / "revoked").touch()
        return sshd

    return start


@pytest.mark.parametrize("file", ["none", "/dev/null", "/no/such/file"])
async def test_no_option_lets_an_unknown_key_through(rig, sshd, file):
    rig.config.write_text(sshd.client_config(UserKnownHostsFile=file, StrictHostKeyChecking="no"))
    assert "`autofix hosts add web-1`" in await refusal(rig)
    assert "Accepted" not in sshd.log.read_text()


async def test_keys_are_accepted_hop_by_hop(rig, sshd, serve):
    jump = serve()
    gate = jump.client_config().replace("Host *", "Host gate")
    target = sshd.client_config(ProxyJump="gate").replace("Host *", "Host web-1")
    rig.config.write_text(gate + target)
    for server in jump, sshd:
        server.known_hosts.write_text("")
    for server in jump, sshd:
        assert "hosts add web-1" in await refusal(rig)
        key = await rig.fleet.unknown_key("web-1")
        assert key.host == f"[127.0.0.1]:{server.port}"
        assert key.fingerprint.encode() in keygen("-lf", server.host_key)
        rig.fleet.accept_key(key)
    assert await rig.fleet.unknown_key("web-1") is None
    assert (await rig.run()).succeeded
    assert rig.known_hosts.stat().st_mode & 0o777 == 0o600
    assert sshd.known_hosts.read_text() == ""


async def test_a_key_can_be_accepted_before_the_login_works(rig, sshd):
    sshd.known_hosts.write_text("")
    rig.known_hosts.write_text("# no line end")
    rig.config.write_text(sshd.client_config(IdentityFile="/no/such/key"))
    rig.fleet.accept_key(await rig.fleet.unknown_key("web-1"))
    assert await rig.fleet.unknown_key("web-1") is None
    sshd.stop()
    with pytest.raises(UnavailableError):
        await rig.fleet.unknown_key("web-1")


async def test_only_one_key_for_one_host_is_accepted(rig, sshd):
    sshd.known_hosts.write_text("")
    key = await rig.fleet.unknown_key("web-1")
    for change in (
        {"host": "*"},
        {"host": "a,b"},
        {"host": "@cert-authority a"},
        {"public_key": f"{key.public_key}\n* {key.public_key}"},
        {"public_key": "nonsense"},
        {"public_key": public_half(sshd.key)},
    ):
        with pytest.raises(InvalidInputError):
            rig.fleet.accept_key(replace(key, **change))
    assert not rig.known_hosts.exists()


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
async def test_a_changed_key_is_refused_and_never_offered(rig, sshd, tmp_path, kind):
    old = public_half(make_key(tmp_path / "old", kind))
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {old}\n")
    assert "CHANGED" in await refusal(rig)
    with pytest.raises(ForbiddenError, match="CHANGED"):
        await rig.fleet.unknown_key("web-1")


async def test_the_known_one_of_several_keys_is_asked_for(rig, serve, tmp_path):
    second = make_key(tmp_path / "second", "ecdsa")
    sshd = serve(f"HostKey {second}")
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {public_half(second)}\n")
    rig.config.write_text(sshd.client_config())
    assert (await rig.run()).succeeded


async def test_hashed_aliased_and_malformed_entries(rig, sshd):
    sshd.known_hosts.write_text(f"pet {public_half(sshd.host_key)}\n")
    keygen("-H", "-f", sshd.known_hosts)
    junk = b"lonely\r\n@odd a b\n|1|x y z\n\xff\xfe\n\n"
    sshd.known_hosts.write_bytes(junk + sshd.known_hosts.read_bytes().replace(b"\n", b"\r\n"))
    rig.config.write_text(sshd.client_config(HostKeyAlias="pet"))
    assert (await rig.run()).succeeded


@pytest.mark.parametrize("way", ["marker", "list", "binary list"])
async def test_a_revocation_ends_even_a_warm_connection(rig, sshd, tmp_path, way):
    revoked = tmp_path / "revoked"
    revoked.touch()
    rig.config.write_text(sshd.client_config(RevokedHostKeys=revoked))
    assert (await rig.run()).succeeded
    if way == "marker":
        rig.known_hosts.write_text(f"@revoked * {public_half(sshd.host_key)}\n")
    elif way == "list":
        revoked.write_text(f"# stolen\n{public_half(sshd.host_key)}\n")
    else:
        keygen("-k", "-f", revoked, f"{sshd.host_key}.pub")
    assert "revoked" in await refusal(rig)
    sshd.known_hosts.write_text("")
    with pytest.raises(ForbiddenError, match="revoked"):
        await rig.fleet.unknown_key("web-1")


async def test_a_missing_revocation_list_trusts_nobody(rig, sshd):
    rig.config.write_text(sshd.client_config(RevokedHostKeys="/no/such/file"))
    assert "RevokedHostKeys" in await refusal(rig)


@pytest.mark.parametrize("revoke", ["serial", "authority"])
async def test_a_certificate_is_trusted_until_revoked(rig, certified, tmp_path, revoke):
    certified()
    assert (await rig.run()).succeeded
    if revoke == "serial":
        (tmp_path / "spec").write_text("serial: 7\n")
        keygen("-k", "-f", tmp_path / "revoked", "-s", tmp_path / "ca.pub", tmp_path / "spec")
    else:
        rig.known_hosts.write_text(f"@revoked * {public_half(tmp_path / 'ca')}\n")
    assert "revoked" in await refusal(rig)


async def test_another_hosts_certificate_counts_for_nothing(rig, certified):
    certified(principal="db-9")
    assert "hosts add" in await refusal(rig)
    rig.fleet.accept_key(await rig.fleet.unknown_key("web-1"))
    assert (await rig.run()).succeeded
