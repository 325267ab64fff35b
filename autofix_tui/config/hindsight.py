"""The `[hindsight]` section."""

from autofix_tui.config.section import Name, Section, Url


class HindsightSettings(Section, frozen=True):
    url: Url
    bank: Name = "it_ops_runbooks"
    api_key_file: str | None = None
    """Unset, HINDSIGHT_API_KEY is used."""
    trusted: tuple[Name, ...] = ()
    """The public keys of the engines whose lessons earn trust here."""
