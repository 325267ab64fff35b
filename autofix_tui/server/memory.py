"""Requests that show, correct and move memory."""

from functools import partial
from typing import get_args

from msgspec import Struct

from autofix_tui.domain import requests
from autofix_tui.domain.protocol import MAX_IMPORT_BYTES
from autofix_tui.server.app import Call, Route


class Importing(Struct):
    name: str = "-"
    dry_run: bool = False


async def runbooks(call: Call) -> object:
    return await call.engine.library.page(call.query(requests.RunbookFilter))


async def runbook(call: Call) -> object:
    return await call.engine.library.detail(call.id)


async def edit(call: Call) -> object:
    edit = await call.body(requests.RunbookEdit)
    return await call.engine.library.edit(call.caller, call.id, edit)


async def correct(correction: requests.Correction, call: Call) -> object:
    return await call.engine.library.correct(call.caller, call.id, correction)


async def retract(call: Call) -> object:
    return await call.engine.library.retract(call.caller, call.id)


async def import_file(call: Call) -> object:
    asked, data = call.query(Importing), await call.content(MAX_IMPORT_BYTES)
    transfer = call.engine.transfer
    return await transfer.import_file(call.caller, asked.name, data, dry_run=asked.dry_run)


async def export(call: Call) -> object:
    batches = call.engine.transfer.export(call.caller)
    response = await call.stream("application/jsonl")
    for batch in batches:
        await response.write(batch)
    return response


ROUTES: list[Route] = [
    ("GET", "/runbooks", runbooks),
    ("GET", "/runbooks/{id}", runbook),
    ("POST", "/runbooks/{id}/edit", edit),
    *(
        ("POST", f"/runbooks/{{id}}/{correction}", partial(correct, correction))
        for correction in get_args(requests.Correction)
    ),
    ("POST", "/lessons/{id}/retract", retract),
    ("POST", "/memory/import", import_file),
    ("GET", "/memory/export", export),
]
