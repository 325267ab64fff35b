from autofix_tui.domain.tickets import Status
from autofix_tui.tui.board import PAGE


async def test_filters_and_search(engine, fault, mission_control):
    learned = fault.teach(engine)
    disk = engine.report("disk is full", "db-1", "critical")
    cert = engine.report("certificate has expired", "web-2", "low")
    async with mission_control() as me:
        await me.sees("CRIT disk is full ● waiting db-1 now", within="tickets")
        for keys, expected in [
            ("f", [cert, disk]),
            ("s", [disk]),
            ("sssf", []),
            ("f", [learned]),
            ("f", [cert, disk, learned]),
            ("/disk", [disk]),
            (["escape"], [cert, disk, learned]),
        ]:
            await me.press(*keys)
            await me.until(lambda: me.listed == [ticket.id for ticket in expected])  # noqa: B023


async def test_the_selected_ticket_stays_when_it_leaves_the_filter(engine, mission_control):
    older, newer = engine.report("disk is full"), engine.report("certificate has expired")
    async with mission_control() as me:
        await me.press("f", "d")
        await me.confirms(newer.id)
        await me.sees("DISMISSED")
        assert (me.selected, me.listed) == (newer.id, [newer.id, older.id])


async def test_a_storm_moves_no_row_and_older_pages_load(engine, mission_control):
    oldest, *_ = [engine.client.submit("disk is full", f"web-{n}") for n in range(PAGE + 5)]
    async with mission_control() as me:
        await me.press("G")
        await me.until(lambda: oldest.id in me.listed)
        await me.press("G", "k", "k")
        selected, rows = me.selected, me.pane("stream").replace("◌ triaging", "● waiting")
        for n in range(3):
            engine.report("certificate has expired", f"web-{n}")
        await me.sees(f"{PAGE + 8} tickets")
        await me.until(lambda: me.pane("stream") == rows)
        assert me.selected == selected


async def test_file_claim_close_and_reopen(engine, mission_control):
    async with mission_control() as me:
        await me.press("n", "tab")
        await me.paste("db-1")
        await me.press("enter")
        await me.sees("✗", "db-1", within="dialog")
        await me.press("shift+tab")
        await me.paste("disk is full")
        await me.press("tab", "enter")
        await me.sees("PENDING_HITL", "db-1 (prod)", within="workspace")

        await me.press("c")
        await me.sees("claimed by")
        await me.press("c")
        await me.until(lambda: "claimed by" not in me.screen)

        await me.press("D", "tab")
        await me.paste("grew the volume")
        await me.press("enter")
        await me.sees("RESOLVED_ELSEWHERE", "grew the volume", within="workspace")
        await me.press("o")
        await me.confirms("Reopen")
        assert engine.client.ticket(me.selected).status is Status.PENDING_HITL


async def test_pausing_is_one_key_and_editing_keeps_a_held_ticket(engine, fault, mission_control):
    fault.teach(engine, times=2)
    async with mission_control() as me:
        await me.press("p")
        await me.sees("AUTONOMY PAUSED")
        held = fault.strike(engine)
        await me.until(lambda: held.id in me.listed)
        await me.press("g", "e")
        await me.sees("claimed by")
        await me.press("escape", "p")
        await me.sees("Resume autonomy")
        assert engine.client.overview().paused
        await me.confirms()
        await me.until(lambda: "PAUSED" not in me.screen)
        assert engine.settled(held).status is Status.PENDING_HITL


async def test_a_stopped_engine_stays_stopped_and_nothing_is_missed(engine, mission_control):
    async with mission_control() as me:
        engine.stop()
        await me.sees("OFFLINE")
        await me.press("p")
        await me.sees("The engine is not running")
        engine.start()
        engine.report("disk is full")
        await me.sees("PENDING_HITL", "disk is full", within="workspace")
        assert "OFFLINE" not in me.screen

        engine.configure(gate={"treshold": 1})
        engine.client.overview()
        await me.sees("CONFIG ERROR", "treshold")
