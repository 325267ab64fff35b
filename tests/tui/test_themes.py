import pytest
from textual.color import Color

from autofix_tui.tui.themes import SHIPPED, read_theme

LEAST_CONTRAST = 4.5  # WCAG's level AA for text


def luminance(colour):
    linear = [
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in Color.parse(colour).normalized
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("name", ["dark", "light", "high-contrast", "colour-blind-safe"])
def test_every_colour_of_a_shipped_theme_can_be_read(name):
    theme = read_theme(SHIPPED / f"{name}.toml")
    inks = theme.foreground, theme.primary, theme.accent, theme.success, theme.warning, theme.error

    assert theme.dark == (name != "light")
    for ink in *inks, theme.variables["foreground-muted"]:
        for paper in theme.background, theme.surface:
            darker, lighter = sorted([luminance(ink), luminance(paper)])
            assert (lighter + 0.05) / (darker + 0.05) >= LEAST_CONTRAST, (ink, paper)
