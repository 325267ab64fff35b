"""What `autofix doctor` finds out about a host."""

from typing import TYPE_CHECKING

from autofix_tui.config.settings import Host
from autofix_tui.domain.errors import AutofixError
from autofix_tui.domain.health import Finding
from autofix_tui.domain.runs import Result

if TYPE_CHECKING:
    from autofix_tui.fleet.dialer import Dialer


async def check_login(host: Host, dialer: "Dialer") -> Finding:
    """Connects afresh: a warm connection hides a key that no longer works."""
    try:
        login = await _log_in(host, dialer)
    except AutofixError as error:
        return _error(host, str(error))
    return Finding("ok", host.name, f"Its key is known, and {login} takes the login.")


def check_trial(host: Host, trial: Result) -> Finding:
    if not trial.succeeded:
        return _error(host, trial.detail or f"`exit 0` failed: {trial.output}")
    wrapper = host.entry.wrapper
    return Finding(
        "ok", host.name, f"Commands run inside {wrapper[0]}." if wrapper else "Commands run."
    )


async def check_after_logout(host: Host, dialer: "Dialer") -> list[Finding]:
    try:
        await _log_in(host, dialer.after_logout())
    except AutofixError:
        message = "It is set to heal itself, but needs a forwarded SSH agent, which ends at logout."
        remedy = (
            "Give autofix a key of its own on this machine, and name it with IdentityFile in the "
            "ssh config. Or load a key into an ssh-agent that runs here."
        )
        return [Finding("warning", host.name, message, remedy)]
    return []


async def _log_in(host: Host, dialer: "Dialer") -> str:
    route = await dialer.route(host.name)
    (await dialer.dial(route)).close()
    return route.hops[-1].login


def _error(host: Host, detail: str) -> Finding:
    """A detail's last sentence is its cure."""
    cause, stop, cure = detail.rpartition(". ")
    if not stop:
        return Finding("error", host.name, detail, f"Check that `ssh {host.name} sh` works.")
    return Finding("error", host.name, f"{cause}.", cure)
