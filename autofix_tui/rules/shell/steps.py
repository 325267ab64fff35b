"""Cuts what an engineer typed into the steps of a runbook."""

import re

from tree_sitter import Node

from autofix_tui.config.settings import Shell
from autofix_tui.rules.shell.commands import UnreadableError
from autofix_tui.rules.shell.trees import misread, text_of, tree_of

_STOP_ON_FAILURE = {"sh": "set -e", "powershell": "$ErrorActionPreference = 'Stop'"}
_ALREADY_STOPS = {
    "sh": re.compile(r"set +(-[a-z]*e|-o errexit)"),
    "powershell": re.compile(r"""\$ErrorActionPreference *= *['"]Stop""", re.I),
}
_STATEFUL_NODES = {
    "variable_assignment", "declaration_command", "unset_command", "function_definition",
    "assignment_expression", "function_statement", "class_statement", "using_statement",
}  # fmt: skip
_STATEFUL_COMMANDS = {
    "sh": re.compile(
        r"((command|builtin) +)?(cd|pushd|popd|set|shopt|source|\.|umask|ulimit|alias|unalias|trap"
        r"|exec|eval|read|shift|wait|exit|hash|getopts|mapfile|let)(\s|$)"
    ),
    "powershell": re.compile(
        r"(cd|chdir|sl|pushd|popd|(set|push|pop)-location|import-module|ipmo|add-pssnapin|add-type"
        r"|(set|new)-(variable|alias|psdrive|strictmode)|connect-\w+|exit|\.)(\s|$)",
        re.I,
    ),
}
_OWN_SCOPE = {"subshell", "command_substitution", "process_substitution", "script_block_expression"}


def split_commands(script: str, shell: Shell) -> tuple[str, ...]:
    """One step a top-level line. Each step has its own session, so from the first line that
    changes the shell's state, all that is left stays together and stops at its first failure."""
    script = script.replace("\r\n", "\n")
    try:
        lines = _lines(tree_of(script, shell), script.encode())
    except UnreadableError:
        return (script.strip(),) if script.strip() else ()
    texts = [text for text, _ in lines]
    for index, (text, nodes) in enumerate(lines[:-1]):
        if any(_changes_state(node, shell) for node in nodes):
            guard = [] if _ALREADY_STOPS[shell].match(text.lstrip()) else [_STOP_ON_FAILURE[shell]]
            return (*texts[:index], "\n".join(guard + texts[index:]))
    return tuple(texts)


def _lines(root: Node, source: bytes) -> list[tuple[str, list[Node]]]:
    groups: list[list[Node]] = []
    for child in root.children:
        for node in child.children if child.type == "statement_list" else [child]:
            gap = source[_end(groups[-1][-1]) if groups else 0 : node.start_byte]
            if (gap := gap.replace(b"\\\n", b"")).strip():
                raise misread(node)
            if b"\n" in gap or not groups:
                groups.append([])
            groups[-1].append(node)
    return [
        (source[_start(nodes[0]) : _end(nodes[-1])].decode(), nodes)
        for nodes in groups
        if any(node.type != "comment" for node in nodes)
    ]


def _start(node: Node) -> int:
    return node.end_byte - len((node.text or b"").lstrip())


def _end(node: Node) -> int:
    text = node.text or b""
    kept = text.rstrip()
    return node.start_byte + len(kept) + (kept.endswith(b"\\") and text[len(kept) :][:1] == b" ")


def _changes_state(statement: Node, shell: Shell) -> bool:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _STATEFUL_NODES or node.type == "&":
            return node.type != "&" or shell == "sh"
        if node.type in ("command", "flow_control_statement"):
            if _STATEFUL_COMMANDS[shell].match(text_of(node)):
                return True
        elif node.type not in _OWN_SCOPE:
            pending += node.children
    return False
