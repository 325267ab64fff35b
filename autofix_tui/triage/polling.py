"""One poll of one source: only what is new or gone is passed on."""

import asyncio

from msgspec.structs import replace

from autofix_tui.config.monitoring import PollSettings
from autofix_tui.domain.alerts import Alert
from autofix_tui.intake.alerts.apis import Api
from autofix_tui.intake.alerts.mapping import Mapping
from autofix_tui.intake.alerts.reading import Batch, read_entries
from autofix_tui.store import Store


async def poll(
    store: Store, source: str, mapping: Mapping, api: Api, settings: PollSettings
) -> Batch:
    # Read first: what is pushed while the poll is under way must not look gone.
    unresolved = await store.read(lambda tx: tx.alerts.unresolved(source))
    found = await api.look(settings, {firing.key: firing.seen_at for firing in unresolved})
    batch = await asyncio.to_thread(read_entries, source, mapping, found.entries)
    known = {(firing.key, firing.occurrence) for firing in unresolved}
    new = [replace(it, polled=True) for it in batch.alerts if (it.key, it.occurrence) not in known]
    gone = [
        Alert(source=source, key=it.key, occurrence=it.occurrence, resolved=True, polled=True)
        for it in unresolved
        if it.key in found.gone
    ]
    return Batch([*new, *gone], batch.heartbeat)
