"""Reduces a stack trace to the application's innermost frames.

It knows those of Java, .NET, Python, Go, Node, Ruby and PHP.
"""

from autofix_tui.rules.patterns import pattern

_MOST_FRAMES = 2
_PYTHON = pattern(r'File "(?P<file>[^"]+)", line \d+(?:, in (?P<name>\S+))?')
_CALL = pattern(
    r"at (?:async |new )?(?P<name>[^\s(]+)(?: \[as \w+\])? ?\((?P<file>[^()]*)\)"
    r"(?: ~?\[\S*\]| in .+:line \d+| \{)?"
)
_BARE_FILE = pattern(r"at (?:async )?(?P<name>)(?P<file>\S+:\d+:\d+)(?: \{)?")
_RUBY = pattern(r"(?:from )?(?P<file>[^\s:]+\.e?rb):\d+(?::in [`'](?P<name>[^']+)')?")
_PHP = pattern(r"#\d+ (?P<file>[^\s(]+\.php)\(\d+\): (?P<name>[^\s(]+)\(.*\)")
_GO_CALL = pattern(
    r"(?P<name>[\w./-]{1,200}\.(?:\(\*?\w+\)\.)?[\w.]{1,200}+|panic)\((?P<file>)[^()]*\)"
)
_FILLER = pattern(
    r"\.\.\. \d+ (?:more|common frames omitted)|[~^\s]+"
    r"|During handling of the above exception.*|The above exception was the direct cause.*"
    r"|goroutine \d+ \[[^\]]*\]:?"
    r"|created by \S+\.\S+.*|\S+\.(?:go|s):\d+(?: \+0x\w+)?|\[signal SIG.*"
    r"|Node\.js v[\d.]+|node:[\w/]+:\d+|throw \w+;.*|--- End of .*"
    r"|#\d+ \{main\}|thrown in \S+ on line \d+"
)
_CALLED = pattern(r"(?<![\w.])([\w.]+)\(")
_RAISED = pattern(r"[\w.]+(?::\s.*)?")
_LIBRARY = pattern(
    r"^(?:java|javax|jakarta|jdk|sun|com\.sun|scala|kotlinx?|System|Microsoft|runtime|reflect|sync"
    r"|net/http|database/sql|golang\.org|org\.(?:springframework|apache|hibernate|eclipse|postgresql)"
    r"|io\.(?:netty|grpc|undertow)|com\.(?:zaxxer|mysql|google|fasterxml)|reactor|okhttp3)[./]"
    r"|^panic |-packages/|/lib/python|<frozen|node_modules|node:|internal/\S+\.js|<anonymous>$"
    r"|/gems/|/lib/ruby/|/vendor/"
)


class Trace:
    """Is shown each line of a report, and keeps those that belong to a stack trace."""

    def __init__(self) -> None:
        self._frames: list[str] = []
        self._cause: list[str] = []
        """The application's innermost frame in the last `Caused by`."""
        self._cause_follows = False
        self._in_go = False
        self._source_follows = False
        self._in_application = False

    @property
    def frames(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys([*list(dict.fromkeys(self._frames))[:_MOST_FRAMES], *self._cause])
        )

    def takes(self, line: str) -> bool:
        source_follows, self._source_follows = self._source_follows, False
        if frame := _PYTHON.fullmatch(line):
            self._source_follows = True
            self._in_application = not _LIBRARY.search(frame["file"])
            if self._in_application:
                # Python prints the innermost frame last.
                self._frames = [f"{frame['file']}:{frame['name'] or ''}", *self._frames[:8]]
            return True
        for style in _CALL, _BARE_FILE, _RUBY, _PHP, *([_GO_CALL] if self._in_go else []):
            if frame := style.fullmatch(line):
                self._keep(frame["name"] or "", frame["file"])
                return True
        if _FILLER.fullmatch(line):
            self._in_go |= line.startswith("goroutine")
            return True
        self._cause_follows |= line.startswith("Caused by")
        is_source = source_follows and (line.islower() or not _RAISED.fullmatch(line))
        if is_source and self._in_application and (called := _CALLED.search(line)):
            self._frames[0] += f":{called[1]}"
        return is_source

    def _keep(self, name: str, file: str) -> None:
        if not _LIBRARY.search(f"{name} {file}"):
            script = file.partition(":")[0] if "/" in file else ""
            self._frames.append(":".join(filter(None, (script, name))))
            if self._cause_follows:
                self._cause, self._cause_follows = self._frames[-1:], False
