"""What a fix does, whatever its spelling. Two fixes are the same when their actions are."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache, lru_cache

from autofix_tui.config.settings import Shell
from autofix_tui.domain.runbooks import Risk
from autofix_tui.rules.policy import Policy
from autofix_tui.rules.policy.call import Part
from autofix_tui.rules.policy.judge import program_name
from autofix_tui.rules.shell.commands import HOME

_VERBS = {
    "restart": "restart", "try-restart": "restart", "condrestart": "restart", "bounce": "restart",
    "reload": "reload", "force-reload": "reload", "graceful": "reload", "start": "start",
    "reload-or-restart": "restart", "stop": "stop", "undo": "rollback", "rollback": "rollback",
}  # fmt: skip
_VERB = f"(?P<verb>{'|'.join(_VERBS)})"
_MANAGERS = "systemctl|supervisorctl|pm2|monit|sv|snap|helm|net|sc|docker-compose"
# Each is matched against a command without its flags.
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"(?:{_MANAGERS}|(?:docker|podman)(?: compose| container)?) {_VERB} (?P<names>[^|]+)",
        rf"(?:service|rc-service|invoke-rc\.d|init\.d) (?P<names>\S+) {_VERB}",
        rf"(?:kubectl|oc) rollout {_VERB} \w[\w.]*[ /](?P<names>[^|]+)",
        rf"{_VERB}-(?:service|webapppool) (?P<names>[^|]+)",
        rf"get-service (?P<names>[^|]+) \| {_VERB}-service",
        rf"(?P<names>nginx|postfix|caddy|apache2?)(?:ctl)? {_VERB}",
    )
]
_FLAG_AND_VALUE = re.compile(
    r" (-n|--namespace|--context|--kubeconfig|--time|--timeout|-t|-c|-p|--project-name|--file"
    r"|--to-revision|-erroraction|(?<=compose )-f) [^ -]\S*| -\S+"
)
_PROSE = re.compile(
    r"(?:we |i )?(?P<verb>restart|reload|start|stop|bounc|roll(?:ed|ing)? ?back)(?:e|p?ed|p?ing)?"
    r"(?: of)?(?: the)?(?: service)? (?P<name>(?!(?:it|the|service)\b)[\w@«][\w@.«»-]*?)"
    r"(?: (?:service|deployment|container|daemon|pods?))?(?: on \S+)?\.?"
)
_UNIT = re.compile(r"^[\w.]+/|\.service$")
_CMDLET = re.compile(r"[\s(]*[A-Z][a-z]+-[A-Z]")
_PREPARES = "systemctl reset-failed"
_USES_FOLDER = re.compile(r"(^| )\.\.?(/| |$)|^(git|make|npm|docker[ -]compose|(ba)?sh [^/]+$)\b")


def actions_of(commands: Sequence[str], shell: Shell = "sh") -> frozenset[str]:
    """Keys such as `restart payments-api`. Reads add nothing, unless there is nothing else."""
    return _actions(tuple(commands), shell)


@lru_cache(maxsize=16_384)
def _actions(commands: tuple[str, ...], shell: Shell) -> frozenset[str]:
    actions: list[str] = []
    for action in (one for command in commands for one in _of_command(command, shell)):
        verb, _, service = action.partition(" ")
        if verb == "start" and f"stop {service}" in actions:
            actions = [one for one in actions if one != f"stop {service}"]
            action = f"restart {service}"
        actions.append(action)
    actions = [one for one in actions if not one.startswith(_PREPARES)] or actions
    return frozenset(actions or [_normalised(command) for command in commands] or [""])


@cache
def _policy() -> Policy:
    return Policy.load()


def _of_command(command: str, shell: Shell) -> list[str]:
    if prose := _PROSE.fullmatch(_normalised(command).lower()):
        verb = "rollback" if prose["verb"].startswith("roll") else prose["verb"]
        return [f"{_VERBS.get(verb, 'restart')} {_UNIT.sub('', prose['name'])}"]
    shell = "powershell" if _CMDLET.match(command) else shell
    parts = [part for part in _policy().parts(command, shell) if part.risk is not Risk.READ]
    wrappers = {wrapper.words for part in parts for wrapper in part.wrappers}
    lengths = set(map(len, wrappers))
    inner = [p for p in parts if p.words and not any(p.words[:n] in wrappers for n in lengths)]
    actions = [action for part in inner for action in _of_part(part, shell)]
    return [_normalised(command)] if parts and not actions else actions


def _of_part(part: Part, shell: Shell) -> list[str]:
    first, *arguments = (word.text if word.glob else str(word) for word in part.words)
    name, usual = program_name(first, shell)
    if first.startswith("/etc/init.d/"):
        first = f"init.d {name}"
    elif usual:
        first = name.removesuffix(".exe")
    own = " ".join(" ".join([first, *arguments]).split())
    line = " | ".join([*map(_normalised, part.command.stages()[:-1]), own])
    if services := _on_services(own) or _on_services(line):
        return services
    folder = max(part.command.folders - {HOME}, key=lambda one: (len(one), one), default="")
    files = [one for one in arguments if not one.startswith("-")]
    if first == "rm" and files and line == own:
        lines = [f"rm {posixpath.join(folder, file)}" for file in files]
    elif folder and _USES_FOLDER.search(own):
        lines = [f"cd {folder} && {line}"]
    elif first.istitle() and first.isalpha() and arguments:
        lines = [line.lower().rstrip(".")]  # a sentence, not a command
    else:
        lines = [line.lower() if shell == "powershell" else line]
    places = [str(word) for wrapper in part.wrappers if wrapper.remote for word in wrapper.words]
    return [" ".join([*places, one]) for one in lines]


def _on_services(line: str) -> list[str]:
    bare = _FLAG_AND_VALUE.sub("", line.partition(" >")[0].lower())
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(bare):
            names = [one for one in re.findall(r"[^ ,]+", found["names"]) if not one.isdigit()]
            return [f"{_VERBS[found['verb']]} {_UNIT.sub('', name)}" for name in names]
    return []


def _normalised(text: str) -> str:
    return " ".join(re.sub("['\"`]", "", text).split()).removeprefix("sudo ")
