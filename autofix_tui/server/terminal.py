"""Requests from the workspace's terminal."""

from autofix_tui.domain import requests
from autofix_tui.server.app import Call, Route


async def run(call: Call) -> object:
    typed = await call.body(requests.TerminalCommand)
    return await call.engine.terminal.run(call.caller, call.id, typed)


async def classify(call: Call) -> object:
    typed = await call.body(requests.TerminalCommand)
    return await call.engine.terminal.classify(call.caller, call.id, typed)


async def completions(call: Call) -> object:
    return await call.engine.terminal.completions(call.caller, call.id)


async def shell(call: Call) -> object:
    choice = await call.body(requests.HostChoice)
    return await call.engine.terminal.note_shell(call.caller, call.id, choice.host)


async def debrief(call: Call) -> object:
    return await call.engine.debriefing.debrief(call.caller, call.id)


async def teach(call: Call) -> object:
    taught = await call.body(requests.Approval)
    return await call.engine.debriefing.teach(call.caller, call.id, taught)


ROUTES: list[Route] = [
    ("POST", "/tickets/{id}/run", run),
    ("POST", "/tickets/{id}/classify", classify),
    ("GET", "/tickets/{id}/completions", completions),
    ("POST", "/tickets/{id}/shell", shell),
    ("GET", "/tickets/{id}/debrief", debrief),
    ("POST", "/tickets/{id}/teach", teach),
]
