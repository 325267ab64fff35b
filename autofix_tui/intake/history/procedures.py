"""The steps that a runbook page tells its reader to take."""

import re

from autofix_tui.domain.lessons import Kind
from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import Clause, Passage, clauses_of, introduction
from autofix_tui.intake.history.cues import Cue
from autofix_tui.intake.history.outline import Outline
from autofix_tui.intake.history.records import Attempt

_ALTERNATIVE = re.compile(r"(?:option|alternative|case|scenario|if|otherwise|last resort)\b", re.I)


def procedures_in(page: Outline, passages: list[Passage]) -> tuple[Attempt, ...]:
    """The steps that a runbook page gives, as one procedure or one for each of its options."""
    clauses = clauses_of(passages)
    labelled = any(
        one.commands and one.passage.setting in (Cue.WORKED, Cue.ACTION) for one in clauses
    )
    options: dict[tuple[str, ...], list[Clause]] = {}
    notes: dict[tuple[str, ...], dict[str, None]] = {}
    for index, clause in enumerate(clauses):
        wanted = (Cue.WORKED, Cue.ACTION) if labelled else (None,)
        lead = introduction(clauses, index)
        if clause.passage.setting in wanted and _is_step(
            clause, lead, clauses[index + 1 : index + 3]
        ):
            option = tuple(filter(_ALTERNATIVE.match, page.sections[clause.passage.part].headings))
            if any("last resort" in one.sentence.lower() for one in (clause, *lead[:1])):
                option += ("Last resort:",)
            options.setdefault(option, []).append(clause)
            said = [*option, *(one.sentence for one in reversed(lead)), clause.sentence]
            notes.setdefault(option, {}).update(dict.fromkeys(said))
    return tuple(
        Attempt(
            Kind.WRITTEN,
            tuple(command for step in steps for command in step.commands),
            " ".join(notes[option]),
        )
        for option, steps in options.items()
    )


def _is_step(clause: Clause, lead: list[Clause], following: list[Clause]) -> bool:
    if not clause.changes:
        return False
    own = [clause, *(one for one in lead if not one.commands)]
    after = [one for one in following if one.sentence == clause.sentence and not one.commands]
    if any(cues.WARNING.search(one.words) for one in own):
        return False
    if any(
        cues.RELAPSE.search(one.words) for one in [clause, *after] if not one.words.startswith("if")
    ):
        return False
    return not any(
        cues.is_check(f"{one.words} §") for one in own if not one.words.startswith("then")
    )
