"""A mail, as a mail program saves it."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from html.parser import HTMLParser
from typing import NamedTuple

from autofix_tui.domain.alerts import Alert
from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.text import decoded
from autofix_tui.domain.tickets import Severity

SMALLEST_SCREENSHOT_BYTES = 3000
"""Anything smaller is a logo or a tracking pixel."""

_SIGNATURE_LINE = re.compile(r"^-- ?$", re.MULTILINE)
_BLOCKS = {"p", "br", "div", "li", "tr", "pre", "h1", "h2", "h3"}


class Mail(NamedTuple):
    alert: Alert
    images: list[bytes]


def read_mail(data: bytes) -> Mail:
    try:
        message = message_from_bytes(
            data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default
        )
        subject, key = (_header(message, name) for name in ("Subject", "Message-ID"))
        if not (subject or key or message["From"]):
            raise InvalidInputError("That is not a mail: it has no Subject, From or Message-ID.")
        alert = Alert(
            source="email",
            key=key.strip("<>") or None,
            occurrence="sent",
            title=subject,
            text="\n".join([subject, _body(message), *_attached_text(message)]).strip(),
            severity=_severity(message),
        )
        images = [_bytes(part) for part in message.walk() if part.get_content_maintype() == "image"]
    except (RecursionError, ValueError, LookupError) as error:
        raise InvalidInputError(f"The mail cannot be read: {error}.") from None
    screenshots = [image for image in images if len(image) >= SMALLEST_SCREENSHOT_BYTES]
    return Mail(alert, sorted(screenshots, key=len, reverse=True))


def _header(message: EmailMessage, name: str) -> str:
    return " ".join(str(message.get(name, "")).encode(errors="replace").decode().split())


def _severity(message: EmailMessage) -> Severity:
    """Everyone's own trouble is of high importance, so a mail is never critical."""
    return "low" if _header(message, "Importance").lower() == "low" else "high"


def _body(message: EmailMessage) -> str:
    body = message.get_body(("plain", "html"))
    if body is None:
        return ""
    text = _text(body)
    if body.get_content_subtype() == "html":
        text = _Untagged(text).text
    return _SIGNATURE_LINE.split(text)[0].strip()


def _attached_text(message: EmailMessage) -> list[str]:
    return [
        _text(part)
        for part in message.walk()
        if part.is_attachment() and part.get_content_type() == "text/plain"
    ]


def _text(part: MIMEPart) -> str:
    if part.get_content_charset():
        return str(part.get_content()).replace("\r\n", "\n")
    return decoded(_bytes(part))


def _bytes(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


class _Untagged(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self.feed(html)
        self.close()
        self.text = re.sub(r"\n{3,}", "\n\n", "".join(self._pieces).replace("\xa0", " "))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._pieces.append("\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # not in a script or a style
            self._pieces.append(data)
