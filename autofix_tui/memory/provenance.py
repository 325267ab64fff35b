"""Where each lesson came from, and what that makes of it while these engines are trusted."""

from collections.abc import Iterable
from operator import attrgetter
from sys import intern

from msgspec.structs import replace

from autofix_tui.domain.diagnosis import LOCAL
from autofix_tui.domain.lessons import BRAKES, FAILURES, Kind, Lesson, Signer
from autofix_tui.domain.runbooks import Runbook

_ABOUT_A_LESSON = (Kind.RETRACT, Kind.WORKED, *FAILURES)

position = attrgetter("order", "id")


class Provenance:
    """Reads the log in its order, and keeps the best copy of each lesson, as it counts now."""

    def __init__(self, trusted: frozenset[str], log: Iterable[Lesson] = ()) -> None:
        self.trusted = trusted
        self.log: list[Lesson] = []
        """As it is stored, but that this engine's own lessons have their `order` and `lifts`."""
        self.copies: dict[str, Lesson] = {}
        self.own: list[Lesson] = []
        """The lessons that are this engine's to share."""
        self.heard = 0
        self._brakes: dict[str | None, list[str]] = {}
        self._runbooks: dict[Runbook, Runbook] = {}
        for lesson in log:
            self.read(lesson)

    def read(self, logged: Lesson) -> Lesson | None:
        """None if a copy that is as good is known already."""
        logged = self._compact(logged)
        lesson = self._foreign(logged, logged.signer) if logged.signer else self._local(logged)
        # Where trust cannot change how a lesson is read, one copy in RAM serves for both.
        self.log.append(logged if logged.signer or logged.kind is Kind.RETRACT else lesson)
        self.heard += lesson.hearsay
        if lesson.kind in BRAKES and not lesson.hearsay:
            self._brakes.setdefault(lesson.about, []).append(lesson.id)
        rival = self.copies.get(lesson.shared_id)
        if rival and _rank(rival) <= _rank(lesson):
            return None
        self.copies[lesson.shared_id] = lesson
        return lesson

    def in_order(self) -> list[Lesson]:
        return sorted(self.copies.values(), key=position)

    def is_hearsay(self, logged: Lesson) -> bool:
        return bool(logged.hearsay and logged.signer and logged.signer.key not in self.trusted)

    def exported(self, logged: Lesson) -> Lesson:
        if logged.signer:
            return replace(logged, restored=False, hearsay=self.is_hearsay(logged))
        return replace(logged, restored=False, hearsay=False, order=0, lifts=())

    def _compact(self, logged: Lesson) -> Lesson:
        """One run's lesson repeats most of the last one's, and shares it in RAM."""
        return replace(
            logged,
            by=intern(logged.by),
            signature=intern(logged.signature),
            runbook=logged.runbook and self._runbooks.setdefault(logged.runbook, logged.runbook),
            host=logged.host and intern(logged.host),
            group=logged.group and intern(logged.group),
            origin=logged.origin and intern(logged.origin),
            imported_from=logged.imported_from and intern(logged.imported_from),
        )

    def _local(self, logged: Lesson) -> Lesson:
        # The log's own order holds, though the clock be set back or old history be imported.
        clock = 0 if logged.imported_from else int(logged.at.timestamp() * 1e6)
        lesson = replace(
            logged,
            about=self._about(logged),
            hearsay=False,
            order=max(clock, self.own[-1].order + 1 if self.own else 1),
            lifts=tuple(self._brakes.get(logged.about, ())) if logged.kind is Kind.RESUME else (),
        )
        self.own.append(lesson)
        return lesson

    def _foreign(self, logged: Lesson, signer: Signer) -> Lesson:
        # Every engine has a T-1.
        ref = logged.ref and f"{logged.ref}@{signer.name}"
        if not self.is_hearsay(logged):
            ref = logged.ref if logged.imported_from else ref
            about = self._about(logged)
            return replace(logged, id=signer.lesson_id, about=about, ref=ref, hearsay=False)
        # With its key in every id, a stranger can speak of no lessons but its own.
        about = logged.about
        if about and logged.kind in _ABOUT_A_LESSON:
            about = f"{about}@{signer.key}"
        return replace(logged, id=f"{signer.lesson_id}@{signer.key}", about=about, ref=ref)

    def _about(self, logged: Lesson) -> str | None:
        """What was hearsay when it was retracted may be trusted here."""
        if logged.kind is Kind.RETRACT and logged.about:
            shared_id, _, key = logged.about.rpartition("@")
            return shared_id if key in self.trusted else logged.about
        return logged.about


def origin(lesson: Lesson) -> str:
    file = lesson.imported_from and f"imported from {lesson.imported_from}"
    if lesson.signer is None:
        return file or LOCAL
    engine = f"engine {lesson.signer.name}"
    if lesson.hearsay:
        engine = f"untrusted {engine}"
    elif not lesson.restored:
        engine = f"trusted {engine}"
    return f"{engine}, {file}" if file else engine


def _rank(lesson: Lesson) -> tuple[bool, bool, str]:
    """The lowest wins: this engine's, then a trusted engine's, an export's and a stranger's."""
    return lesson.hearsay, lesson.restored, lesson.signer.key if lesson.signer else ""
