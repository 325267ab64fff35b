"""Follows an account of an incident to find what was run, and what came of it."""

import re
from collections.abc import Iterable, Iterator

from autofix_tui.domain.lessons import Kind
from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import (
    REACH,
    REASON,
    Clause,
    Passage,
    clauses_of,
    introduction,
)
from autofix_tui.intake.history.credit import is_credited
from autofix_tui.intake.history.cues import Cue
from autofix_tui.intake.history.records import Attempt

_NEW_TACK = re.compile(r"\b(?:instead|so|then|next|finally)\b")


def attempts_in(passages: Iterable[Passage], closed_as_fixed: bool = False) -> tuple[Attempt, ...]:
    clauses = clauses_of(passages)
    told: list[tuple[Clause, Cue | None, list[str]]] = []
    for index, clause in enumerate(clauses):
        if not clause.changes:
            continue
        outcome, words = _outcome(clauses, index)
        if closed_as_fixed and outcome is Cue.ACTION and _is_last_word(clauses, index):
            outcome = Cue.WORKED
        if outcome is Cue.WORKED and not is_credited(
            clause, introduction(clauses, index), list(_sequel(clauses, index))
        ):
            outcome = Cue.NOT_RUN
        if outcome is not Cue.CHECK:
            told.append((clause, outcome, words))
    return _told_once(_gathered(told))


def _is_last_word(clauses: list[Clause], index: int) -> bool:
    """The account ends on it, and its note does not call it a try."""
    note = [one for one in clauses[-REACH:] if one.passage.part == clauses[index].passage.part]
    if any(cues.TRIED.search(one.words) or cues.BY_ITSELF.search(one.words) for one in note):
        return False
    return clauses[index] is clauses[-1]


def _outcome(clauses: list[Clause], index: int) -> tuple[Cue | None, list[str]]:
    """What became of a clause's commands, and the sentences that say so."""
    clause = clauses[index]
    setting = clause.passage.setting
    lead = introduction(clauses, index)
    words = [*(one.sentence for one in reversed(lead)), clause.sentence]
    cue = _own_cue(clause, lead)
    if setting is Cue.NOT_RUN or (setting is Cue.CHECK and cue not in (Cue.WORKED, Cue.FAILED)):
        return setting, words
    if cue is Cue.CHECK:
        return cue, words
    for later in _sequel(clauses, index):
        said = later.cue
        if cue is None and later.passage.part != clause.passage.part:
            break
        if cue is Cue.NOT_RUN:
            cue = Cue.ACTION if cues.TAKEN_UP.search(later.words) else cue
            if cue is Cue.NOT_RUN:
                continue
        elif cues.DISOWNED.search(later.words) and cue in (None, Cue.ACTION):
            return Cue.NOT_RUN, words
        elif cue is Cue.FAILED or _moves_on(later):
            break
        if cues.BY_ITSELF.search(later.words):
            return None, words
        if said in (Cue.FAILED, Cue.WORKED):
            cue = said
            words.append(later.sentence)
    if setting is Cue.FAILED and cue is not Cue.NOT_RUN:
        return setting, words
    if setting is Cue.WORKED and cue in (None, Cue.ACTION):
        only_tried = any(cues.TRIED.search(one.words) for one in (clause, *lead[:1]))
        return (Cue.NOT_RUN if only_tried else setting), words
    return cue, words


def _own_cue(clause: Clause, lead: list[Clause]) -> Cue | None:
    if clause.sentence.endswith("?") or clause.words.startswith(REASON):
        return Cue.NOT_RUN
    if not clause.is_block or clause.cue in (Cue.NOT_RUN, Cue.FAILED):
        return clause.cue
    for position, said in enumerate(lead):
        # A clause with a command of its own speaks of that one.
        if said.commands:
            break
        cue = cues.cue_of(f"{said.words} §") if position == 0 else said.cue
        if cue is Cue.FAILED and clause.passage.setting is Cue.WORKED:
            return None if lead[0].sentence.endswith(":") else Cue.NOT_RUN
        if cue or _NEW_TACK.search(said.words):
            return cue
    return None


def _sequel(clauses: list[Clause], index: int) -> Iterator[Clause]:
    """What is told after a command, up to the next one and its introduction."""
    passage = clauses[index].passage
    for position in range(index + 1, min(len(clauses), index + 1 + REACH)):
        later = clauses[position]
        if later.passage.part != passage.part and not passage.in_thread:
            return
        if later.commands:
            if later.cue is not Cue.CHECK and later.changes:
                return
        elif _introduces_block(clauses, position) and later.passage is not passage:
            return
        else:
            yield later


def _introduces_block(clauses: list[Clause], position: int) -> bool:
    sentence = clauses[position].sentence
    rest = clauses[position : position + REACH]
    block = next((clause for clause in rest if clause.sentence != sentence), None)
    return bool(block and block.is_block and block.changes)


def _moves_on(clause: Clause) -> bool:
    """Something else was done or went wrong, and what follows is about that."""
    words = re.sub(
        r"\b(?:errors?|alerts?|it|that|this|which) (?:\w+ )?(?:stop|clear)\w+", "", clause.words
    )
    other_action = cues.ACTION.search(words) and not re.match(r"\W*(?:it|that|this|which)\b", words)
    return bool(other_action or cues.ONSET.search(words)) and not clause.words.startswith(REASON)


def _gathered(told: list[tuple[Clause, Cue | None, list[str]]]) -> tuple[Attempt, ...]:
    """Steps that lead up to one outcome are one attempt. Works backwards from the outcomes."""
    attempts: list[Attempt] = []
    following: Clause | None = None
    for clause, outcome, words in reversed(told):
        note = " ".join(dict.fromkeys(filter(None, words)))
        if following and _is_step_towards(clause, outcome, following, attempts[-1].kind):
            rest = attempts.pop()
            note = rest.note if note in rest.note else f"{note} {rest.note}"[:2000]
            attempts.append(Attempt(rest.kind, clause.commands + rest.commands, note, rest.at))
        elif outcome in (Cue.WORKED, Cue.FAILED):
            kind = Kind.WORKED if outcome is Cue.WORKED else Kind.FAILED
            attempts.append(Attempt(kind, clause.commands, note, clause.passage.at))
        else:
            following = None
            continue
        following = clause
    return tuple(reversed(attempts))


def _told_once(attempts: Iterable[Attempt]) -> tuple[Attempt, ...]:
    """A timeline and a summary tell of the same run."""
    latest: dict[tuple[str, ...], Kind] = {}
    news = []
    for attempt in attempts:
        if latest.get(attempt.commands) is not attempt.kind:
            news.append(attempt)
        latest[attempt.commands] = attempt.kind
    return tuple(news)


def _is_step_towards(clause: Clause, outcome: Cue | None, following: Clause, kind: Kind) -> bool:
    if clause.passage.part != following.passage.part or clause.commands == following.commands:
        return False
    if outcome is Cue.WORKED:
        return kind is Kind.WORKED and clause.passage.setting is Cue.WORKED
    if outcome not in (None, Cue.ACTION):
        return False
    if kind is Kind.WORKED and cues.TRIED.search(clause.words):
        return False
    return clause.passage is following.passage or (clause.is_block and following.is_block)
