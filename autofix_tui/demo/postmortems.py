"""What the team had in its Hindsight bank before autofix came."""

from autofix_tui.config.hindsight import HindsightSettings
from autofix_tui.memory.hindsight.bank import Bank

POSTMORTEMS = {
    "postmortem-orders-outage": (
        "Postmortem: orders stopped for 40 minutes with “connection pool exhausted”. "
        "A report job had left its transactions open. Ending the idle sessions cured it."
    ),
    "postmortem-failed-charges": (
        "Postmortem: payments-api gave 504 Gateway Timeout after a release that leaked "
        "connections to the card gateway. Each restart bought only a little time."
    ),
}


async def put_in_bank(url: str) -> None:
    bank = Bank(HindsightSettings(url))
    try:
        await bank.create_if_missing()
        await bank.retain(
            [{"document_id": name, "content": text} for name, text in POSTMORTEMS.items()]
        )
    finally:
        await bank.close()
