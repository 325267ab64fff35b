"""Approve & Teach: exactly what will run, where, and what memory will keep."""

from collections.abc import Awaitable, Callable, Iterator

from textual.content import Content

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.replies import Preview
from autofix_tui.domain.requests import Approval
from autofix_tui.domain.runbooks import Risk
from autofix_tui.domain.text import shorten
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.dialogs.dialog import Question
from autofix_tui.tui.look import BAD, COMMAND, GOOD, MUTED, WARN, line, one_line, spaced, text
from autofix_tui.tui.widgets.fields import field
from autofix_tui.tui.widgets.page import GAP, Block, Item

RISKS = {Risk.READ: GOOD, Risk.CHANGE: WARN, Risk.DESTRUCTIVE: f"bold reverse {BAD}"}
LABEL_WIDTH = 12


def approval_dialog(
    ticket: Ticket, preview: Preview, note: str, send: Callable[[Approval], Awaitable[object]]
) -> Question:
    plan = preview.plan
    typed = field("confirm-host", one_line(f"type {plan.host} to run it"))

    async def approve() -> None:
        confirm_host = typed.value.strip() if preview.needs_host_typed else None
        if preview.needs_host_typed and confirm_host != plan.host:
            raise InvalidInputError(f"Type the host's name, {plan.host}, to run this.")
        probe = plan.probe or ""
        await send(Approval(plan.commands, probe, plan.host, note, ticket.attempts, confirm_host))

    dialog = Question(
        "Approve & Teach",
        [
            *_place(ticket, preview),
            GAP,
            *_commands(preview),
            *_lesson(preview, note),
            *_warnings(ticket, preview),
        ],
        f"Run on {plan.host}",
        approve,
        {"host": typed} if preview.needs_host_typed else None,
        must_type=preview.needs_host_typed,
    )
    return dialog.set_class(preview.needs_host_typed, "-destructive")


def _label(word: str, style: str = MUTED) -> Content:
    return line(word, style).truncate(LABEL_WIDTH, pad=True)


def _place(ticket: Ticket, preview: Preview) -> Iterator[Block]:
    title = line(shorten(ticket.title, 100))
    yield Item(_label("ticket"), spaced(line(ticket.id, "$accent"), title))
    yield Item(_label("group"), line(f" {preview.group} ", f"bold reverse {WARN}"))
    yield Item(_label("host"), line(preview.plan.host or "", "bold"))
    yield Item(_label("login"), line(preview.login))


def _commands(preview: Preview) -> Iterator[Block]:
    for command, verdict in zip(preview.plan.commands, preview.verdicts, strict=True):
        risk = _label(verdict.risk, RISKS[verdict.risk])
        yield Item(risk, text(command, f"bold {COMMAND}"), exact=True)
        if verdict.refusal or verdict.risk is Risk.DESTRUCTIVE:
            yield Item(_label(""), text(verdict.refusal or verdict.reason, BAD))
    probe = preview.plan.probe
    yield Item(_label("probe"), text(probe, COMMAND) if probe else line("none"), exact=True)


def _lesson(preview: Preview, note: str) -> Iterator[Block]:
    for name, value in preview.slots.items():
        taken = line(f"= {value}, taken from the report next time")
        yield Item(_label("slot"), spaced(line(f"«{name}»", "$accent"), taken))
    for literal in preview.runbook.one_offs if preview.runbook else ():
        yield Item(_label("one-off", WARN), line(literal))
    if note:
        yield Item(_label("note"), text(note))


def _warnings(ticket: Ticket, preview: Preview) -> Iterator[Block]:
    warnings, match, proposal = list(preview.warnings), ticket.diagnosis.match, ticket.proposal
    is_proposed = proposal is not None and proposal.plan.commands == preview.plan.commands
    if is_proposed and match and not match.same_fault:
        warnings.insert(0, f"This is the fix for {match.ref}, which this ticket only resembles.")
    if warnings:
        yield GAP
    for warning in warnings:
        yield Item(line("! ", f"bold {WARN}"), text(warning, WARN))
