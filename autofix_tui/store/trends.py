"""Counts of tickets over time."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Integer, cast, func, select

from autofix_tui.domain.replies import Period, Recurring, Trends
from autofix_tui.domain.tickets import Status
from autofix_tui.store.records import Groups, in_groups
from autofix_tui.store.schema import tickets
from autofix_tui.store.tickets import Tickets, spelt_id

MOST_RECURRING = 10
RESOLVED = Status.RESOLVED_AUTONOMOUSLY, Status.RESOLVED_AND_LEARNED, Status.RESOLVED_ELSEWHERE


def trends(
    connection: Connection, since: datetime, step: timedelta, periods: int, groups: Groups
) -> Trends:
    """By the period in which each ticket was opened."""
    in_range = tickets.c.created_at >= since.timestamp(), in_groups(tickets.c.host_group, groups)
    age = cast(tickets.c.created_at - since.timestamp(), Integer)
    period = (age // int(step.total_seconds())).label("period")
    took = tickets.c.closed_at - tickets.c.created_at
    by_itself = tickets.c.status == Status.RESOLVED_AUTONOMOUSLY
    by_people = tickets.c.status == Status.RESOLVED_AND_LEARNED
    counts = select(
        period,
        func.count(),
        func.count().filter(tickets.c.status.in_(RESOLVED)),
        func.count().filter(by_itself),
        func.avg(took).filter(by_itself),
        func.avg(took).filter(by_people),
    )
    found = {n: rest for n, *rest in connection.execute(counts.where(*in_range).group_by("period"))}

    latest = func.max(tickets.c.number)
    storms = select(latest, func.count()).where(*in_range).group_by(tickets.c.storm)
    often = storms.having(func.count() > 1).order_by(func.count().desc()).limit(MOST_RECURRING)
    times = {spelt_id(number): count for number, count in connection.execute(often)}
    examples = sorted(Tickets(connection).several(times), key=lambda ticket: -times[ticket.id])
    return Trends(
        [Period(since + n * step, *found.get(n, ())) for n in range(periods)],
        [Recurring(it.title, it.group, times[it.id], it.id) for it in examples],
    )
