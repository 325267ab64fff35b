"""Requests that only give advice: no ticket, and no SSH."""

import asyncio

from autofix_tui.domain import requests
from autofix_tui.domain.diagnosis import Comparison
from autofix_tui.domain.errors import UnavailableError
from autofix_tui.domain.replies import SignatureReply
from autofix_tui.intake.manual import look_at, read_with
from autofix_tui.intake.text import read_text
from autofix_tui.server.app import LARGEST_UPLOAD, Call, Route


async def diagnose(call: Call) -> object:
    asked = await call.body(requests.DiagnosisRequest)
    signature = (await read_text(asked.text)).signature
    if asked.compare:
        both = (call.engine.diagnose(signature, memory=memory) for memory in (True, False))
        return Comparison(*await asyncio.gather(*both))
    return await call.engine.diagnose(signature, memory=asked.memory)


async def signature(call: Call) -> object:
    asked = await call.body(requests.SignatureRequest, LARGEST_UPLOAD)
    ocr = (await look_at([asked.image] if asked.image else [], has_text=False)).ocr
    if ocr and ocr.problem:
        raise UnavailableError(ocr.problem)
    reading = await read_with(asked.text, ocr, None)
    return SignatureReply(reading.text, reading.signature.text, reading.signature.slots)


async def check_policy(call: Call) -> object:
    asked = await call.body(requests.PolicyQuestion)
    return call.engine.config.policy.classify(asked.command, asked.shell)


ROUTES: list[Route] = [
    ("POST", "/diagnose", diagnose),
    ("POST", "/signature", signature),
    ("POST", "/policy/check", check_policy),
]
