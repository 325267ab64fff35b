"""Tells commands from the output, settings and prose around them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile

from autofix_tui.domain.runbooks import Risk
from autofix_tui.rules.policy import Policy

CMDLET = (
    r"(?:Add|Clear|Copy|Disable|Dismount|Enable|Get|Import|Install|Invoke|Mount|Move|New|Register"
    r"|Remove|Rename|Repair|Reset|Resize|Restart|Restore|Resume|Set|Start|Stop|Suspend|Test"
    r"|Uninstall|Unlock|Update)-[A-Z][A-Za-z]+"
)
# Programs whose names no sentence uses as a word.
TOOL = r"""(?:[a-z][\w-]*(?:ctl|adm|-cli|-admin)|apt|apt-get|yum|dnf|zypper|apk|pip3?|npm|helm|oc
    |docker(?:-compose)?|podman|certbot|psql|pg_\w+|rm|mv|cp|ln|chmod|chown|mkdir|pkill|killall
    |umount|lvextend|resize2fs|xfs_\w+|growpart|fsck|logrotate|iptables|ufw|nmcli|ipconfig|netsh
    |iisreset|gpupdate|w32tm|klist|sfc|dism|taskkill|certutil|chronyc|ntpdate|nodetool|postsuper
    |postqueue|faillock|usermod|chage|rndc|swapon|swapoff|modprobe|sed|curl|ssh|rsync|terraform
    |ansible(?:-playbook)?|gcloud|az|aws|git|vacuumdb|reindexdb|tnsping|df|du|sc)(?:\.exe)?"""
# Programs that are also words, or the names of services.
WORD = r"""(?:service|kill|find|mount|net|touch|truncate|echo|make|ip|reboot|shutdown|nginx|mysql
    |mongosh|vault|consul|ceph|python3?|bash|sh|cd|export|su|tar|gzip|reg|passwd|postfix|openssl)"""
SCRIPT = r"(?:\.[/\\][\w./\\-]+|/[\w./-]*bin/[\w.-]+|[\w./\\:-]+\.(?:sh|ps1|bat))"
_PREFIX = r"(?:sudo[ ]+|[A-Z_]+=\S*[ ]+)"
_COMMAND = re.compile(
    rf"""{_PREFIX}*(?:{CMDLET}\b|{SCRIPT}(?:\s|$)|(?:reboot|iisreset|gpupdate)$
        |{TOOL}[ ]+[^\s=:]|{WORD}[ ]+[^\s=:]|[a-z][\w.-]*(?:[ ][\w./-]+){{0,3}}[ ]--?[a-zA-Z])
      | sudo[ ]+\S""",
    re.VERBOSE,
)
_OUTPUT = re.compile(
    r"""[\w./\[\]-]+:(?:\s|$) | \d | \[\w | [A-Z][A-Za-z]*[ ]+[A-Za-z\d] | [\w.]+[ ]+=[ ] | [●*+|=-]
      | \S+[ ](?:"\S+"[ ])?(?:restarted|deleted|created|configured|scaled|rolled[ ]back)$""",
    re.VERBOSE,
)
_PROMPT = re.compile(
    r"\s*(?:\$ |PS(?: [^>\n]{0,100})?> ?|[A-Z]:\\[^>\n]{0,100}> ?"
    r"|\[?[\w.-]+@[\w.-]+[: ][^$#\n]{0,100}[$#] )"
)
_SHELLS = ("sh", "bash", "zsh", "shell", "powershell", "pwsh", "ps1", "ps", "cmd", "bat", "batch")
_UNSAID = ("", "console", "shell-session", "terminal", "text", "txt", "plain", "none")
_STATEFUL = re.compile(r"(?:cd|pushd|export|source|set|Set-Location) |\w+=\S*$|\w+=[\"'$]|\$\w+ ?=")
_SYNTAX = re.compile(
    r"""\\.|(?<!\S)\#.*|<<-?[ ]?["']?\w+["']?|["'{}()]
      | (?:^|(?<=;)|(?<=;[ ]))\s*(?:if(?![ ]?\()|fi|do|done|case|esac)\b""",
    re.VERBOSE,
)


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text[:300]))


def commands_in(code: str, language: str) -> tuple[str, ...]:
    """The commands of a block of code, without its prompts, comments and output."""
    if language not in _SHELLS + _UNSAID:
        return ()
    lines = [line.rstrip() for line in code.strip("\n").split("\n")]
    if language not in _SHELLS:
        lines = [f"$ {line[2:]}" if _is_root_prompt(line, lines) else line for line in lines]
    prompted = any(_PROMPT.match(line) for line in lines)
    commands = []
    remaining = iter(lines)
    for line in remaining:
        prompt = _PROMPT.match(line)
        first = line[prompt.end() if prompt else 0 :].strip()
        if prompted:
            wanted = bool(prompt)
        else:
            wanted = not _OUTPUT.match(first) and (language in _SHELLS or is_command(first))
        if wanted and first and not first.startswith(("#", "REM ", "::")):
            commands.append("\n".join(_continued(first, remaining)))
    # Each command gets its own shell, so those that lean on a `cd` or a variable stay together.
    if any(_STATEFUL.match(command) for command in commands[:-1]):
        return ("\n".join(commands),)
    return tuple(commands)


def output_of(command: str, code: str) -> str:
    """What a pasted session shows between a command and the next."""
    after = code.partition(command)[2][:2000].split("\n")[1:]
    return "\n".join(takewhile(_is_output, after))


def _is_output(line: str) -> bool:
    return not (_PROMPT.match(line) or line.lstrip().startswith("#") or is_command(line.lstrip()))


def _is_root_prompt(line: str, lines: list[str]) -> bool:
    return line is lines[0] and line.startswith("# ") and is_command(line[2:])


def _continued(line: str, remaining: Iterator[str]) -> Iterator[str]:
    depth, quote, heredoc = 0, "", ""
    while True:
        yield line
        if heredoc:
            heredoc = "" if line.strip() == heredoc else heredoc
        else:
            for token in map(str.strip, _SYNTAX.findall(line)):
                if quote:
                    quote = "" if token == quote or (token[0] == "#" and quote in token) else quote
                elif token in ("'", '"'):
                    quote = token
                elif token.startswith("<<"):
                    heredoc = token.strip("<- \"'")
                else:
                    depth += token in ("{", "(", "if", "do", "case")
                    depth -= token in ("}", ")", "fi", "done", "esac")
        goes_on = line.endswith((" \\", " `", "|", "&&", " ^"))
        if not (goes_on or depth > 0 or quote or heredoc):
            return
        if (following := next(remaining, None)) is None:
            return
        line = following


@lru_cache(maxsize=1024)
def only_reads(command: str) -> bool:
    parts = _policy().parts(command, "powershell" if re.search(CMDLET, command) else "sh")
    return all(part.risk is Risk.READ for part in parts)


@cache
def _policy() -> Policy:
    return Policy.load()
