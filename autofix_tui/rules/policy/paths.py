"""Which files a word may name, worked out without a file system."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from autofix_tui.rules.shell.commands import HOME, PLAIN, UNKNOWN

MAX_PATH = 400
_MAX_ALTERNATIVES = 32
_BRACES = re.compile(r"\{([^{}]*(?:,|\.\.)[^{}]*)\}")
_CLASS = re.compile(r"\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*+\]")
_CLIMBS = re.compile(r"/(\.\.|\.[*?]+\.?|\*+\.\*+\.\**)(?=/|$)")
_HOMES = ("/home/*", "/root")
_WINDOWS_HOME = "/c:/users/*"
_ANY_HOME = re.compile(r"^/(home|c:/users)/\*(?=/)")


def resolve(text: str, folders: Iterable[str], windows: bool = False) -> set[str]:
    """Absolute, lower-case globs that cover the word. Some may hold `UNKNOWN`."""
    return {path for folder in folders for path in _resolve(text, folder, windows)}


@lru_cache(maxsize=1024)
def _resolve(text: str, folder: str, windows: bool) -> frozenset[str]:
    if windows:
        text, folder = _from_windows(text), _from_windows(folder)
    found: set[str] = set()
    for choice in _alternatives(text) if len(text) <= MAX_PATH else [UNKNOWN]:
        path = choice if choice.startswith((HOME, UNKNOWN)) else posixpath.join(folder, choice)
        if len(path) > MAX_PATH or path.startswith((UNKNOWN, "~+", "~-")):
            found.add(f"/{UNKNOWN}")
            continue
        path = _CLASS.sub("?", path.replace(PLAIN, "*")).lower()
        for start in (_WINDOWS_HOME,) if windows else _HOMES:
            found.update(_normal(re.sub("^~[^/]*", start, path)))
    return frozenset(found)


def _from_windows(text: str) -> str:
    text = re.sub(r"^(.*::|//[?.]/)", "", text.replace("\\", "/"))
    text = re.sub(r"^//[^/]+/(\w)\$", r"\1:", text)
    return re.sub(r"^(\w+:)/?", r"/\1/", re.sub("^/(?!/)", "c:/", text))


def _normal(path: str) -> Iterator[str]:
    yield posixpath.normpath("/" + path.lstrip("/"))
    # A link, such as /var/run, can make `..` climb all the way to the root.
    if len(pieces := _CLIMBS.split(path)) > 1 and pieces[-1]:
        yield posixpath.normpath("/" + pieces[-1].lstrip("/"))
        yield posixpath.normpath("/" + _CLIMBS.sub("/..", path).lstrip("/"))


def _alternatives(text: str) -> list[str]:
    pending, done = [text], list[str]()
    while pending:
        if len(pending) + len(done) > _MAX_ALTERNATIVES:
            return [UNKNOWN]
        if found := _BRACES.search(text := pending.pop()):
            choices = found[1].split(",") if "," in found[1] else ["*"]
            pending += [text[: found.start()] + one + text[found.end() :] for one in choices]
        else:
            done.append(text)
    return done


class PathSet:
    """Globs that also cover all that lies below them. One with no root fits at any depth."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._rooted: list[list[str]] = []
        self._floating: list[list[str]] = []
        for pattern in patterns:
            windows = bool(re.match(r"[\w?]+:|.*\\", pattern))
            if re.match(r"[/~\\]|[\w?]+:", pattern):
                paths = resolve(pattern.replace("?:", "_:", 1), ["/"], windows)
                self._rooted += [_segments(path.replace("/_:", "/?:")) for path in paths]
            else:
                self._floating.append(_segments(pattern.lower().replace("\\", "/")))

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        def spelt(patterns: list[list[str]]) -> str:
            return "|".join("".join(map(_segment_regex, one)) for one in patterns) or "(?!)"

        return re.compile(f"(?:^(?:{spelt(self._rooted)})|{spelt(self._floating)})(?=/|$)")

    def holds(self, path: str) -> bool:
        """Whether everything that the path names is in the set."""
        return self._expression.search(path) is not None

    def may_touch(self, path: str, recursive: bool) -> bool:
        if self.holds(path):
            return True
        if not (recursive or "*" in path or "?" in path):
            return False
        segments = _segments(path)
        # The `*` that stands for the user's name is no `.kube`: `config` is not `.kube/config`.
        below_home = _segments(_ANY_HOME.sub("", path))
        return any(_reaches(segments, one, recursive) for one in self._rooted) or any(
            _aims_at(below_home, one) for one in self._floating
        )


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def _segment_regex(segment: str) -> str:
    if segment == "**":
        return "(?:/[^/]+)*"
    return "/" + re.escape(segment).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")


def _reaches(path: list[str], pattern: list[str], recursive: bool) -> bool:
    for ours, theirs in zip(path, pattern, strict=False):
        if "**" in (ours, theirs):
            return True
        if not _overlap(ours, theirs):
            return False
    return recursive or len(path) >= len(pattern)


def _aims_at(path: list[str], pattern: list[str]) -> bool:
    """`*.k*` aims at `*.key`. `*` and `app*` could fit one too, but so could any glob."""
    for start in range(len(path) - len(pattern) + 1):
        pairs = list(zip(path[start:], pattern, strict=False))
        if all(_overlap(*pair) for pair in pairs) and any(_resembles(*pair) for pair in pairs):
            return True
    return False


def _resembles(ours: str, theirs: str) -> bool:
    if theirs.startswith("*."):
        ours, theirs = ours.rpartition(".")[2] if "." in ours else ours, theirs[2:]
    return bool(ours.strip("*")) and _fits(theirs.replace("*", ""), ours)


def _overlap(one: str, other: str) -> bool:
    """Whether some name may fit both globs. It errs towards yes."""
    if "*" not in one or "*" not in other:
        fixed, glob = (one, other) if "*" not in one else (other, one)
        if "?" not in fixed:
            return _fits(fixed, glob)
    ours, theirs = one.split("*"), other.split("*")
    return _agree(ours[0], theirs[0]) and _agree(ours[-1][::-1], theirs[-1][::-1])


def _agree(one: str, other: str) -> bool:
    return all(a == b or "?" in (a, b) for a, b in zip(one, other, strict=False))


def _fits(name: str, glob: str) -> bool:
    if "*" not in glob and "?" not in glob:
        return name == glob
    return fnmatchcase(name, glob)
