"""Helpers that every table shares."""

from collections.abc import Collection

import msgspec
from sqlalchemy import ColumnElement, or_, true

Groups = Collection[str] | None
"""The host groups that a caller may see. None means all of them."""


def as_json(record: object) -> str:
    return msgspec.json.encode(record).decode()


def in_groups(column: ColumnElement[str], groups: Groups) -> ColumnElement[bool]:
    return true() if groups is None else or_(column.is_(None), column.in_(groups))
