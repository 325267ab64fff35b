"""An alert becomes a report: its instance a host, its name and labels part of the signature."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from msgspec.structs import replace

from autofix_tui.config.settings import Settings
from autofix_tui.domain.alerts import Alert
from autofix_tui.domain.clock import now
from autofix_tui.domain.protocol import MAX_REPORT_BYTES
from autofix_tui.domain.text import shorten
from autofix_tui.domain.tickets import Report
from autofix_tui.intake.arrivals import Arrival, draft_ticket, host_field
from autofix_tui.intake.text import read_now
from autofix_tui.rules.redaction import redact
from autofix_tui.rules.signatures.parts import SEPARATOR

LONGEST_IDENTITY = 1000

_BREAKS_A_STATEMENT = re.compile(r"[\s¦]+|:(?= )")


def take_in_alert(alert: Alert, settings: Settings) -> Arrival:
    host = host_of_instance(host_field(alert.host), settings)
    said = (
        alert.text
        or alert.title
        or alert.identity
        or f"An alert from {alert.source}, with no text."
    )
    text, signature = read_now(said[:MAX_REPORT_BYTES], host)
    if alert.identity:
        # A statement of its own and unmasked, so that it is never passed over as mere prose.
        identity = _BREAKS_A_STATEMENT.sub(" ", redact(alert.identity[:LONGEST_IDENTITY])).strip()
        signature = replace(signature, text=f"alert {identity}{SEPARATOR}{signature.text}")
    report = Report(text, alert.source, alert.source, now())
    title = redact(shorten(alert.title, LONGEST_IDENTITY))
    draft = draft_ticket(report, signature, host, alert.severity, settings, title)
    return Arrival(draft, report, alert)


def host_of_instance(instance: str | None, settings: Settings) -> str | None:
    """`web-1.example.com:9100` is the allow-listed `web-1`, and the other way round."""
    if instance is None:
        return None
    name = instance
    with suppress(ValueError):
        name = urlsplit(instance if "//" in instance else f"//{instance}").hostname or instance
    name = name.removesuffix(".")
    if settings.find_host(name) or " " in instance:
        return instance if " " in instance else name
    short, _, domain = name.partition(".")
    if not domain:
        longer = [
            it.name for it in settings.named_hosts() if it.name.lower().startswith(f"{name}.")
        ]
        return longer[0] if len(longer) == 1 else name
    host = None if short.isdigit() else settings.find_host(short)
    if host and (not host.entry.domains or domain in map(str.lower, host.entry.domains)):
        return host.name
    return name
