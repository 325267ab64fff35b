"""Requests that only give advice: no ticket, and no SSH."""

import asyncio

from autofix_tui.domain import requests
from autofix_tui.domain.diagnosis import Comparison
from autofix_tui.domain.replies import SignatureReply
from autofix_tui.intake.text import read_text
from autofix_tui.server.app import Call, Route


async def diagnose(call: Call) -> object:
    asked = await call.body(requests.DiagnosisRequest)
    signature = (await read_text(asked.text)).signature
    if asked.compare:
        both = (call.engine.diagnose(signature, memory=memory) for memory in (True, False))
        return Comparison(*await asyncio.gather(*both))
    return await call.engine.diagnose(signature, memory=asked.memory)


async def signature(call: Call) -> object:
    reading = await read_text((await call.body(requests.SignatureRequest)).text)
    return SignatureReply(reading.text, reading.signature.text, reading.signature.slots)


async def check_policy(call: Call) -> object:
    asked = await call.body(requests.PolicyQuestion)
    return call.engine.config.policy.classify(asked.command, asked.shell)


ROUTES: list[Route] = [
    ("POST", "/diagnose", diagnose),
    ("POST", "/signature", signature),
    ("POST", "/policy/check", check_policy),
]
