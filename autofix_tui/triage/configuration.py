"""The settings and the policy as their files now have them: an edit needs no restart."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from autofix_tui.config.loading import load_settings
from autofix_tui.config.paths import Paths
from autofix_tui.config.settings import Settings
from autofix_tui.domain.errors import ConfigError
from autofix_tui.rules.policy import Policy


class Configuration:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self._config_file, self._policy_folder = str(paths.config), str(paths.policy)
        self._stamps = self._read_stamps()
        self.settings = load_settings(paths.config)
        self.policy = Policy.load(paths.policy)
        self.error: str | None = None
        """A mistake in the files. The last sound ones stay in force, and autonomy is braked."""
        self.on_change: Callable[[], None] = lambda: None

    def refresh(self) -> None:
        stamps = self._read_stamps()
        if stamps == self._stamps:
            return
        self._stamps = stamps
        try:
            settings, policy = load_settings(self.paths.config), Policy.load(self.paths.policy)
            if _socket(settings) != _socket(self.settings):
                raise ConfigError("`team.socket` has changed, which takes a restart of the engine.")
        except ConfigError as error:
            self.error = str(error)
        else:
            self.settings, self.policy, self.error = settings, policy, None
        self.on_change()

    def described(self) -> dict[str, str]:
        """Every setting by its key, for the audit log to tell what changed."""
        described = dict(_flattened("", msgspec.to_builtins(self.settings)))
        for path in self.paths.policy.glob("*.toml"):
            with suppress(OSError):
                described[f"policy/{path.name}"] = path.read_text(errors="replace")
        return described

    def _read_stamps(self) -> dict[str, tuple[int, int, int]]:
        files = [self._config_file]
        with suppress(OSError):
            files += [entry.path for entry in os.scandir(self._policy_folder)]
        stamps = {}
        for file in files:
            with suppress(OSError):
                status = os.stat(file)  # noqa: PTH116  (on every request, and Path is slow)
                stamps[file] = status.st_ino, status.st_ctime_ns, status.st_size
        return stamps


def _socket(settings: Settings) -> str | None:
    return settings.team.socket if settings.team else None


def _flattened(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}".lstrip("."), inner)
    elif value not in (None, (), []):
        yield key, msgspec.json.encode(value).decode()
