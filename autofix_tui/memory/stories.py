"""Keeps the long stories that were last asked for, and carries them on."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import NamedTuple

from autofix_tui.domain.lessons import Lesson
from autofix_tui.memory.story import IncidentOf, Story, in_sequence

SHORTEST_KEPT = 16
MOST_KEPT = 512


class _Bookmark(NamedTuple):
    read: int
    last: Lesson


class Stories:
    def __init__(self, incident_of: IncidentOf) -> None:
        self._incident_of = incident_of
        self._kept: dict[Hashable, tuple[Story, list[_Bookmark]]] = {}

    def of(self, name: Hashable, shelves: Sequence[Sequence[Lesson]]) -> Story:
        """One name always stands for the same shelves, which only grow."""
        story = self._carried_on(name, shelves)
        if story is None:
            story = Story(in_sequence(chain(*shelves)), self._incident_of)
        if len(story.lessons) >= SHORTEST_KEPT:
            self._kept[name] = story, [_Bookmark(len(shelf), shelf[-1]) for shelf in shelves]
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return story

    def clear(self) -> None:
        self._kept.clear()

    def _carried_on(self, name: Hashable, shelves: Sequence[Sequence[Lesson]]) -> Story | None:
        """None if a lesson has come that belongs before the end."""
        if name not in self._kept:
            return None
        story, bookmarks = self._kept.pop(name)
        new: list[Lesson] = []
        for shelf, (read, last) in zip(shelves, bookmarks, strict=True):
            if len(shelf) < read or shelf[read - 1] is not last:
                return None
            new += shelf[read:]
        return story if story.carry_on(new) else None
