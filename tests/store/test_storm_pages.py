from autofix_tui.domain.requests import Closing, TicketFilter


def test_a_page_holds_only_the_worst_of_a_storm(engine):
    def listed(**wanted):
        page = engine.client.tickets(TicketFilter(order="worst", per_storm=2, **wanted))
        return [ticket.id for ticket in page.tickets], page.total

    engine.report("the fan is loud", severity="low")
    for number in range(5):
        engine.report("disk is full", f"web-{number}", "high" if number else "critical")
    engine.client.close("T-6", Closing())

    assert listed() == (["T-2", "T-5", "T-1", "T-6"], 6)
    assert listed(severity="high") == (["T-5", "T-4", "T-6"], 4)
    assert listed(search="disk") == (["T-2", "T-5", "T-4", "T-3", "T-6"], 5)
