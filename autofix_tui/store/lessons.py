"""The log of lessons. It is only ever added to."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection, bindparam, select

from autofix_tui.domain.lessons import Kind, Lesson
from autofix_tui.store.records import as_json
from autofix_tui.store.schema import lessons

_decode = msgspec.json.Decoder(Lesson).decode

_ADD = lessons.insert()
_SEQ_OF = select(lessons.c.seq).where(lessons.c.id == bindparam("id")).scalar_subquery()
_SETBACK = select(lessons.c.seq).where(lessons.c.seq > _SEQ_OF, lessons.c.kind != Kind.WORKED)


class Lessons:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.added: list[Lesson] = []

    def add(self, new: Sequence[Lesson]) -> None:
        rows = [{"id": lesson.id, "kind": lesson.kind, "record": as_json(lesson)} for lesson in new]
        self._connection.execute(_ADD, rows)
        self.added += new

    def all(self) -> list[Lesson]:
        query = select(lessons.c.record).order_by(lessons.c.seq)
        return [_decode(record) for record in self._connection.scalars(query)]

    def only_successes_since(self, lesson_id: str) -> bool:
        """Whether a decision that knew the log up to that lesson can still stand."""
        return self._connection.execute(_SETBACK, {"id": lesson_id}).first() is None
