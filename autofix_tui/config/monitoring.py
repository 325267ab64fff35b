"""The sections on alerts coming in, and on notifications and metrics going out."""

from autofix_tui.config.section import Section


class ListenerSettings(Section, frozen=True):
    address: str


class SourceSettings(Section, frozen=True):
    token_file: str | None = None


class NotifySettings(Section, frozen=True):
    urls_file: str


class MetricsSettings(Section, frozen=True):
    address: str
