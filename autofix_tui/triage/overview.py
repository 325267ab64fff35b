"""The state of the engine and its parts, at a glance."""

import os

from autofix_tui import __version__
from autofix_tui.domain.replies import Overview, Pause
from autofix_tui.triage.engine import Engine
from autofix_tui.triage.gate.brakes import PAUSE
from autofix_tui.triage.people import Caller


async def overview_for(engine: Engine, caller: Caller) -> Overview:
    seq, settings, ledger = engine.store.seq, engine.config.settings, engine.memory.ledger
    counts, pause = await engine.store.read(
        lambda tx: (tx.tickets.counts(caller.visible_groups), tx.state.get(PAUSE, Pause))
    )
    return Overview(
        version=__version__,
        pid=os.getpid(),
        you=caller.name,
        team=settings.team is not None,
        seq=seq,
        threshold=settings.gate.threshold,
        paused=pause,
        config_error=engine.config.error,
        hosts=len(engine.hosts.listed(caller).hosts),
        tickets=counts,
        runbooks=len(ledger.by_runbook),
        verified_runbooks=len(ledger.verified),
        lessons=len(engine.memory.log),
        model=engine.memory.recall.state,
        unindexed=engine.memory.recall.pending,
        sync=engine.sharing.sync,
        sources=engine.sources.contacts(),
    )
