"""Markdown pages: a postmortem tells what was run, and a runbook what to run."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.imports import Skipped
from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import Passage, cause_in
from autofix_tui.intake.history.commands import commands_in
from autofix_tui.intake.history.cues import Cue
from autofix_tui.intake.history.dates import Dates, dates_in
from autofix_tui.intake.history.outline import Outline, Section, is_field, outline_of
from autofix_tui.intake.history.procedures import procedures_in
from autofix_tui.intake.history.records import Entry, Record
from autofix_tui.intake.history.references import called_the_same, refs_in, without_refs
from autofix_tui.intake.history.story import attempts_in
from autofix_tui.rules.redaction import redact
from autofix_tui.rules.signatures.prose import names_in

_LONGEST_PAGE = 1024 * 1024
_RUNBOOK = re.compile(r"run ?book|playbook|how[- ]to|\bsop\b|procedure|troubleshooting", re.I)
_POSTMORTEM = re.compile(r"post-?\s?mortem|incident (?:review|report)|\brca\b|\bpir\b|retro", re.I)
_LOOKS_BACK = re.compile(r"timeline|what happened|lessons|what (?:went|we|did)|action items", re.I)
_WE_DID = re.compile(r"\b(?:we|i) (?:\w+ )?(?:ran|did|chose|saw|found|\w{3,}ed)\b", re.I)
_PAST = re.compile(r"\b(?:was|were|had)\b", re.I)
_SYMPTOMS = re.compile(
    r"symptom|when to use|summary|impact|overview|^(?:the )?(?:problem|issue|alerts?|errors?)\b"
    r"|detection|what happened|description|meaning|signs|tl;dr|what (?:we|you) s",
    re.I,
)
_CAUSE = re.compile(r"\bcauses?\b|^why\b|what went wrong", re.I)
_FAULT = re.compile(
    r"err|fail|fatal|panic|exception|refus|denied|timed? ?out|expired|cannot|can't|could not|unable"
    r"|\bno \w+|\bnot\b|\bfull\b|\bdown\b|stuck|crash|oom|out of|exhaust|too many|\b[45]\d\ds?\b"
    r"|slow|high|\blag|outage|lock|unexpected|invalid|killed|missing|firing|unavailable|broke",
    re.I,
)
_LABEL = re.compile(rf"^(?:{_RUNBOOK.pattern}|{_POSTMORTEM.pattern})\s*[:–—-]\s*", re.I)
_TICKET_FIELD = re.compile(
    r"(?:tickets?|jira|incident|issue|pagerduty|servicenow|tracking|id|ref)\b"
)
_SERVICE_FIELD = re.compile(r"(?:affected[ _])?(?:service|component|application)s?")
_DATE_FIELD = re.compile(
    r"(?:incident[ _])?date|when|start|occurred|(?:last[ _])?(?:updated|reviewed)"
)


def has_markup(text: str) -> bool:
    return bool(re.search(r"^(?:#{1,6} \S|```|~~~|={3,}$|-{3,}$)", text, re.MULTILINE))


def read(stem: str, text: str) -> Iterator[Entry]:
    if len(text) > _LONGEST_PAGE:
        raise InvalidInputError("a Markdown page may be at most 1 MB. Split it.")
    for page in _one_for_each_fault(outline_of(redact(text))):
        ref = page.title or "page" if stem == "-" else stem
        where = f"{ref} ({page.title})" if page.title not in ("", ref) else ref
        try:
            yield _record(where, ref, page)
        except InvalidInputError as error:
            yield Skipped(where, str(error))


def _one_for_each_fault(page: Outline) -> list[Outline]:
    """A troubleshooting guide has a chapter for each fault, with symptoms and a fix of its own."""
    fields = page.fields | {"type": page.title}
    chapters = [
        Outline(
            heading[0],
            fields,
            [Section(one.headings[1:], one.blocks) for one in sections],
        )
        for heading, sections in groupby(page.sections, lambda section: section.headings[:1])
        if heading and not cues.cue_of_heading(heading[0]) and not _SYMPTOMS.search(heading[0])
    ]
    fixed = [
        chapter
        for chapter in chapters
        if any(_setting(one) is Cue.WORKED for one in chapter.sections)
    ]
    guide = _RUNBOOK.search(page.title) and not any(
        _SYMPTOMS.search(section.headings[0]) or _setting(section) in (Cue.WORKED, Cue.ACTION)
        for section in page.sections
        if len(section.headings) == 1
    )
    return fixed if len(fixed) > 1 else chapters if guide and len(chapters) > 1 else [page]


def _record(where: str, ref: str, page: Outline) -> Record:
    passages = [
        Passage(text=block.text, language=block.language, part=part, setting=_claim(section))
        for part, section in enumerate(page.sections)
        for block in section.blocks
    ]
    text, is_runbook = page.text, _is_runbook(page)
    attempts = procedures_in(page, passages) if is_runbook else attempts_in(passages)
    title = _LABEL.sub("", page.title)
    fault = _fault(title, page.sections)
    if not attempts and not _FAULT.search(fault) and not _POSTMORTEM.search(page.title):
        raise InvalidInputError("It tells of no fault and no fix.")
    at = _date(ref, page, text, is_runbook)
    fields = " ".join(value for name, value in page.fields.items() if _TICKET_FIELD.match(name))
    named = [] if is_runbook else refs_in(f"{page.title} {fields}") + called_the_same(text)
    causes = (
        one.prose for one in page.sections if one.headings and _CAUSE.search(one.headings[-1])
    )
    return Record(
        where=where,
        ref=ref,
        identity=f"{page.title} {None if is_runbook else at}",
        text=fault,
        title=title,
        service=_service(title, page),
        summary="" if is_runbook else without_refs(f"{title}. {_summary(page.sections)}"),
        at=at,
        cause=next(filter(None, causes), "")
        or page.fields.get("root cause", "")
        or ("" if is_runbook else cause_in(passages)),
        ending=" ".join(one.prose for one in page.sections if _setting(one) is Cue.WORKED),
        attempts=attempts,
        same_incident=tuple(other for other in dict.fromkeys(named) if other != ref),
    )


def _setting(section: Section) -> Cue | None:
    said = [cue for heading in section.headings if (cue := cues.cue_of_heading(heading))]
    if Cue.NOT_RUN in said:
        return Cue.NOT_RUN
    telling = [cue for cue in said if cue is not Cue.ACTION] or said
    return telling[-1] if telling else None


def _claim(section: Section) -> Cue | None:
    """What its headings say of its commands: "Attempted fixes" leaves the outcome to the text."""
    setting = _setting(section)
    tentative = any(cues.TENTATIVE.search(heading.lower()) for heading in section.headings)
    return Cue.ACTION if tentative and setting is Cue.WORKED else setting


def _is_runbook(page: Outline) -> bool:
    called = " ".join(
        [page.title, *(page.fields.get(name, "") for name in ("type", "kind", "tags"))]
    )
    headings = " ".join(heading for section in page.sections for heading in section.headings)
    if _POSTMORTEM.search(called) or _RUNBOOK.search(called):
        return not _POSTMORTEM.search(called)
    if _LOOKS_BACK.search(headings) or "date" in page.fields or dates_in(page.title):
        return False
    prose = " ".join(section.prose for section in page.sections)
    return not _WE_DID.search(prose) and len(_PAST.findall(prose)) < 2


def _fault(title: str, sections: list[Section]) -> str:
    """The error as the page quotes it, else the title and the first words about the fault."""
    others = [one for one in sections if _setting(one) is None or _CAUSE.search(one.headings[-1])]
    for block in (block for section in _early(sections) + others for block in section.blocks):
        is_output = block.language is not None and not commands_in(block.text, block.language)
        if (is_output or block.quoted) and _FAULT.search(block.text):
            return block.text.strip()
    prose = _paragraphs(_early(sections))
    for quoted in re.findall(r'[`"“]([^`"“”]+)[`"”]', " ".join(prose)):
        if len(quoted.split()) > 2 and _FAULT.search(quoted) and not commands_in(quoted, ""):
            return str(quoted)
    return "\n".join([title, *prose[:1]]).strip()


def _early(sections: list[Section]) -> list[Section]:
    return [one for one in sections if not one.headings or _SYMPTOMS.search(one.headings[-1])]


def _paragraphs(sections: list[Section]) -> list[str]:
    blocks = (block for section in sections for block in section.blocks)
    return [block.text for block in blocks if block.language is None and not is_field(block.text)]


def _summary(sections: list[Section]) -> str:
    return next(filter(_FAULT.search, _paragraphs(_early(sections))), "")[:1000]


def _service(title: str, page: Outline) -> str:
    stated = (value for name, value in page.fields.items() if _SERVICE_FIELD.fullmatch(name))
    return next(stated, "").strip("[]`'\" ") or " ".join(sorted(names_in(title)))


def _date(ref: str, page: Outline, text: str, is_runbook: bool) -> datetime | None:
    stated = " ".join(value for name, value in page.fields.items() if _DATE_FIELD.match(name))
    # Three small numbers in the body may as well be a version.
    in_body = [date for date in dates_in(text) if re.search(r"\d{4}|[A-Za-z]{3}", date)]
    written = dates_in(stated) + dates_in(ref) + ([] if is_runbook else in_body)
    if not written:
        return None
    try:
        return Dates(written).read(written[0])
    except InvalidInputError:
        if not dates_in(ref):
            raise
        return Dates(written).read(dates_in(ref)[0])
