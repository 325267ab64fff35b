"""What a fix does, whatever its spelling. Two fixes are the same when their actions are."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from autofix_tui.config.settings import Shell
from autofix_tui.domain.runbooks import Risk
from autofix_tui.rules.policy import Policy
from autofix_tui.rules.policy.call import Part
from autofix_tui.rules.policy.judge import program_name

_VERBS = {
    "restart": "restart", "try-restart": "restart", "condrestart": "restart", "bounce": "restart",
    "reload": "reload", "force-reload": "reload", "graceful": "reload", "start": "start",
    "stop": "stop", "undo": "rollback", "rollback": "rollback",
}  # fmt: skip
_VERB = f"(?P<verb>{'|'.join(_VERBS)})"
_MANAGERS = "systemctl|supervisorctl|pm2|monit|sv|snap|helm|net|sc|docker-compose"
# Each is matched against a command without its flags.
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"(?:{_MANAGERS}|(?:docker|podman)(?: compose| container)?) {_VERB} (?P<names>.+)",
        rf"(?:service|rc-service|invoke-rc\.d|init\.d) (?P<names>\S+) {_VERB}",
        rf"(?:kubectl|oc) rollout {_VERB} \w[\w.]*[ /](?P<names>.+)",
        rf"{_VERB}-service (?P<names>.+)",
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
    return frozenset(actions or [_normalised(command) for command in commands] or [""])


@cache
def _policy() -> Policy:
    return Policy.load()


def _of_command(command: str, shell: Shell) -> list[str]:
    if prose := _PROSE.fullmatch(_normalised(command).lower()):
        verb = "rollback" if prose["verb"].startswith("roll") else prose["verb"]
        return [f"{_VERBS.get(verb, 'restart')} {_UNIT.sub('', prose['name'])}"]
    parts = [part for part in _policy().parts(command, shell) if part.risk is not Risk.READ]
    actions = [action for part in parts if part.words for action in _of_part(part, shell)]
    return [_normalised(command)] if parts and not actions else actions


def _of_part(part: Part, shell: Shell) -> list[str]:
    first, *arguments = map(str, part.words)
    name, usual = program_name(first, shell)
    if first.startswith("/etc/init.d/"):
        first = f"init.d {name}"
    elif usual:
        first = name.removesuffix(".exe")
    line = " ".join(" ".join([first, *arguments]).split())
    bare = _FLAG_AND_VALUE.sub("", line.lower())
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(bare):
            names = [name for name in found["names"].split() if not name.isdigit()]
            return [f"{_VERBS[found['verb']]} {_UNIT.sub('', name)}" for name in names] or [line]
    if first[:1].isupper() and " " in line and first.isalpha():
        return [line.lower().rstrip(".")]
    return [line.lower() if shell == "powershell" else line]


def _normalised(text: str) -> str:
    return " ".join(re.sub("['\"`]", "", text).split()).removeprefix("sudo ")
