"""Pages of tickets, at a cost that does not grow with the history behind them."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, func, or_, select

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.replies import TicketPage
from autofix_tui.domain.requests import TicketFilter
from autofix_tui.domain.tickets import Status
from autofix_tui.store.records import Groups, in_groups
from autofix_tui.store.schema import tickets
from autofix_tui.store.search import has_words, latest_matches
from autofix_tui.store.storms import among_worst_of_storm
from autofix_tui.store.tallies import Tallies
from autofix_tui.store.tickets import decode_ticket

MATCHES_COUNTED = 1000

Condition = ColumnElement[bool]


def page(
    connection: Connection, wanted: TicketFilter, groups: Groups, caller: str = ""
) -> TicketPage:
    fitting, more = list(conditions(wanted, groups, caller)), False
    if search := (wanted.search or "").strip():
        reach = max(MATCHES_COUNTED, wanted.offset + wanted.limit)
        found = latest_matches(connection, search, fitting, reach + 1)
        total, more = min(len(found), reach), len(found) > reach
        if not _is_worst_first(wanted):
            found = found[: wanted.offset + wanted.limit]
        elif more:
            found = _worst_matches(connection, search, fitting, wanted.offset + wanted.limit)
        fitting = [tickets.c.number.in_(found)]
    elif wanted.since or wanted.mine or wanted.storm:
        total = connection.scalar(select(func.count()).select_from(tickets).where(*fitting)) or 0
    else:
        total = Tallies(connection).total(groups, wanted.severity, _statuses(wanted))
    if wanted.per_storm and not search:
        fitting = [*fitting, among_worst_of_storm(wanted.per_storm, fitting)]
    worst = [tickets.c.urgency.desc()] if _is_worst_first(wanted) else []
    in_order = [*worst, tickets.c.number.desc()]
    # Asking for no more than there are ends the walk at the last of them.
    limit = max(min(wanted.limit, total - wanted.offset), 0)
    # Numbers first, which an index holds, so that no record is read only to be passed over.
    numbers = select(tickets.c.number).where(*fitting).order_by(*in_order)
    on_the_page = tickets.c.number.in_(numbers.limit(limit).offset(wanted.offset))
    records = connection.scalars(select(tickets.c.record).where(on_the_page).order_by(*in_order))
    return TicketPage([decode_ticket(record) for record in records], total, more)


def _worst_matches(
    connection: Connection, search: str, fitting: list[Condition], limit: int
) -> list[int]:
    """However many newer tickets match, an old one that still waits comes first."""
    are_open = select(tickets.c.number).where(tickets.c.urgency > 0, *fitting, *has_words(search))
    in_order = are_open.order_by(tickets.c.urgency.desc(), tickets.c.number.desc())
    found = list(connection.scalars(in_order.limit(limit)))
    are_closed = [*fitting, tickets.c.urgency + 0 == 0]
    return found + latest_matches(connection, search, are_closed, limit - len(found))


def conditions(wanted: TicketFilter, groups: Groups, caller: str) -> Iterator[Condition]:
    """All but the search."""
    yield in_groups(tickets.c.host_group, groups)
    if wanted.since:
        yield or_(tickets.c.urgency > 0, tickets.c.closed_at >= wanted.since.timestamp())
    if wanted.mine:
        yield tickets.c.claimant == caller
    if wanted.storm:
        yield tickets.c.storm == wanted.storm
    if wanted.severity:
        yield tickets.c.severity == wanted.severity
    if wanted.status:
        statuses = _statuses(wanted)
        if all(status.open for status in statuses) and (wanted.storm or _is_worst_first(wanted)):
            # Said so that the index on urgency is used, which leaves all history aside.
            yield (tickets.c.urgency > 0) & (tickets.c.status + "").in_(statuses)
        else:
            yield tickets.c.status.in_(statuses)


def _is_worst_first(wanted: TicketFilter) -> bool:
    """Closed tickets are all equally urgent."""
    return wanted.order == "worst" and any(status.open for status in _statuses(wanted))


def _statuses(wanted: TicketFilter) -> set[Status]:
    if not wanted.status:
        return set(Status)
    named = {status.strip().upper() for status in wanted.status.split(",")}
    if unknown := named - set(Status):
        raise InvalidInputError(f"{min(unknown)!r} is not one of {', '.join(Status)}.")
    return set(map(Status, named))
