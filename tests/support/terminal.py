"""A program in a real terminal: a tmux server of its own, which nothing else shares."""

import os
import select
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

KEY_SECONDS = 0.03
"""From when a key was read to the next. Mission Control takes a faster run of them for a paste."""


class Terminal:
    """Use as a context manager. The last screen stays readable after the program ends."""

    def __init__(self, command, *, env=None, size=(160, 45)):
        # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
        self._folder = tempfile.TemporaryDirectory(prefix="tmux-")
        self._recording = Path(self._folder.name, "recording")
        self._status = Path(self._folder.name, "status")
        self._env = {**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", **(env or {})}
        # Under xdist, COLUMNS and LINES are set, and would win over the terminal's own size.
        for name in "TMUX", "COLUMNS", "LINES":
            self._env.pop(name, None)
        program = shlex.join(map(str, command))
        script = f"read go; clear; {program}; echo $? > {self._status}; exec cat"
        self._tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), script)
        self._tmux("pipe-pane", f"cat > {self._recording}")
        self._tty = self._tmux("display-message", "-p", "#{pane_tty}").strip()
        self._tmux("send-keys", "Enter")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._tmux("kill-server")
        self._folder.cleanup()

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    @property
    def written(self):
        """Every byte that the program has sent to the terminal."""
        return self._recording.read_bytes()

    def press(self, *keys):
        """Keys by their tmux names: `a`, `Enter`, `Escape`, `C-t`."""
        for key in keys:
            self._let_it_read()
            self._tmux("send-keys", "--", key)

    def type(self, text):
        self.paste(text, bracketed=False)

    def paste(self, text, *, bracketed=True):
        """Unbracketed, it arrives as keystrokes, as it does through an old terminal."""
        self._let_it_read()
        self._tmux("load-buffer", "-", stdin=text)
        self._tmux("paste-buffer", *(["-p"] if bracketed else []))

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def wait_for(self, text, seconds=30):
        """Returns the screen once the text is on it."""
        return self._wait(lambda screen: text in screen, f"{text!r} to appear", seconds)

    def wait_until_gone(self, text, seconds=30):
        return self._wait(lambda screen: text not in screen, f"{text!r} to go", seconds)

    def wait_for_exit(self, seconds=30):
        """Returns the program's exit status."""
        self._wait(lambda _: self._status.exists() and self._status.read_text(), "exit", seconds)
        return int(self._status.read_text())

    def _let_it_read(self):
        """A program that is short of CPU would otherwise find two keys waiting, as in a paste."""
        tty = os.open(self._tty, os.O_RDONLY | os.O_NOCTTY)
        try:
            self._wait(lambda _: not select.select([tty], [], [], 0)[0], "it to read its keys", 30)
        finally:
            os.close(tty)
        time.sleep(KEY_SECONDS)

    def _wait(self, holds, what, seconds):
        deadline = time.monotonic() + seconds
        while not holds(screen := self.screen):
            assert time.monotonic() < deadline, f"Waited for {what}. The screen:\n{screen}"
            time.sleep(0.05)
        return screen

    def _tmux(self, *arguments, stdin=None):
        server = ["tmux", "-u", "-f", os.devnull, "-S", f"{self._folder.name}/socket"]
        done = subprocess.run(
            [*server, *arguments], env=self._env, input=stdin, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout
