"""Keeps a storm from filling a page of tickets, and so from hiding all that follows it."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, or_, select, tuple_
from sqlalchemy.sql.util import ClauseAdapter

from autofix_tui.store.schema import tickets


def among_worst_of_storm(most: int, fitting: Sequence[ColumnElement[bool]]) -> ColumnElement[bool]:
    """Leaves out an open ticket if `most` of its storm, which also fit, come before it."""
    other = tickets.alias("other")
    fit_too = map(ClauseAdapter(other).traverse, fitting)
    last_listed = (
        select(other.c.urgency, other.c.number)
        .where(other.c.storm == tickets.c.storm, other.c.urgency > 0, *fit_too)
        .order_by(other.c.urgency.desc(), other.c.number.desc())
        .limit(1)
        .offset(most - 1)
    )
    is_listed = tuple_(tickets.c.urgency, tickets.c.number) >= last_listed.scalar_subquery()
    return or_(tickets.c.urgency == 0, tickets.c.storm == "", func.coalesce(is_listed, True))
