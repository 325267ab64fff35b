"""Requests about tickets."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from autofix_tui.domain import requests
from autofix_tui.domain.errors import RunFailedError
from autofix_tui.domain.protocol import LONGEST_WAIT
from autofix_tui.domain.runs import Outcome
from autofix_tui.intake.text import read_text
from autofix_tui.server.app import LARGEST_UPLOAD, Call, Route, as_json


class Waiting(Struct):
    wait: Annotated[float, Meta(ge=0, le=LONGEST_WAIT)] = 0


class Picking(Struct):
    position: Annotated[int, Meta(ge=0, le=10**6)] = 0


async def submit(call: Call) -> object:
    new = await call.body(requests.NewReport, LARGEST_UPLOAD)
    return await call.engine.reception.file(call.caller, new)


async def page(call: Call) -> object:
    return await call.engine.views.page(call.caller, call.query(requests.TicketFilter))


async def detail(call: Call) -> object:
    return await call.engine.views.detail(call.caller, call.id, call.query(Waiting).wait)


async def reports(call: Call) -> object:
    return await call.engine.views.reports(call.caller, call.id)


async def image(call: Call) -> object:
    data = await call.engine.views.image(call.caller, call.id, call.query(Picking).position)
    return web.Response(body=data, content_type="application/octet-stream")


async def correct(call: Call) -> object:
    correction = await call.body(requests.OcrCorrection)
    return await call.engine.reception.correct(call.caller, call.id, correction)


async def preview(call: Call) -> object:
    approval = await call.body(requests.Approval)
    return await call.engine.approvals.preview(call.caller, call.id, approval)


async def approve(call: Call) -> object:
    approval = await call.body(requests.Approval)
    return await call.engine.approvals.approve(call.caller, call.id, approval)


async def feedback(call: Call) -> object:
    """Approve & Teach in one request, which answers when the run has ended."""
    given = await call.body(requests.Feedback)
    approval = requests.Approval(
        (given.human_approved_command,), given.probe, note=given.engineer_notes or ""
    )
    wording = (given.error_signature or "").strip()
    alias = (await read_text(wording)).signature if wording else None
    begun = await call.engine.approvals.approve(call.caller, str(given.ticket_id), approval, alias)
    ticket = await call.engine.views.detail(call.caller, begun.id, LONGEST_WAIT)
    if ticket.run and ticket.run.outcome is Outcome.WORKED:
        return ticket
    return as_json({"error": ticket.summary, "ticket": ticket}, RunFailedError.status)


async def cancel(call: Call) -> object:
    return await call.engine.approvals.cancel(call.caller, call.id)


async def note(call: Call) -> object:
    remark = await call.body(requests.Remark)
    return await call.engine.desk.note(call.caller, call.id, remark.note)


async def host(call: Call) -> object:
    choice = await call.body(requests.HostChoice)
    ticket = await call.engine.desk.give_host(call.caller, call.id, choice.host)
    return await call.engine.views.refreshed(ticket)


async def trends(call: Call) -> object:
    return await call.engine.views.trends(call.caller, call.query(requests.TrendRange).days)


async def outcome(call: Call) -> object:
    tried = await call.body(requests.FixTried)
    return await call.engine.testimony.record_outcome(call.caller, call.id, tried)


async def match(call: Call) -> object:
    verdict = await call.body(requests.MatchVerdict)
    return await call.engine.testimony.judge_match(call.caller, call.id, verdict)


async def close(call: Call) -> object:
    return await call.engine.desk.close(call.caller, call.id, await call.body(requests.Closing))


async def reopen(call: Call) -> object:
    return await call.engine.desk.reopen(call.caller, call.id)


async def claim(call: Call) -> object:
    return await call.engine.desk.claim(call.caller, call.id)


async def release(call: Call) -> object:
    return await call.engine.desk.release(call.caller, call.id)


ACTIONS = (
    preview,
    approve,
    cancel,
    outcome,
    match,
    correct,
    note,
    host,
    close,
    reopen,
    claim,
    release,
)
ROUTES: list[Route] = [
    ("POST", "/tickets", submit),
    ("GET", "/tickets", page),
    ("GET", "/trends", trends),
    ("POST", "/tickets/feedback", feedback),
    ("GET", "/tickets/{id}", detail),
    ("GET", "/tickets/{id}/reports", reports),
    ("GET", "/tickets/{id}/image", image),
    *(("POST", f"/tickets/{{id}}/{action.__name__}", action) for action in ACTIONS),
]
