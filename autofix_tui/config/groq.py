"""The `[groq]` section. Without it nothing is sent, whatever the environment holds."""

from autofix_tui.config.section import Name, Section, Url


class GroqSettings(Section, frozen=True):
    model: Name = "openai/gpt-oss-120b"
    base_url: Url | None = None
    """Unset, GROQ_BASE_URL is used, else Groq's own."""
    api_key_file: str | None = None
    """Unset, GROQ_API_KEY is used."""
