"""How a ticket, or a storm, is written in the list."""

from textual.content import Content

from autofix_tui.domain.clock import now
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.look import KEY, MUTED, SEVERITIES, age, line, spaced, spread, status_word
from autofix_tui.tui.widgets.blocks import GAP


def row_lines(
    ticket: Ticket, storm_size: int, is_inside: bool, is_first: bool, is_marked: bool, width: int
) -> tuple[Content, Content]:
    """`is_inside` a storm that is open, and `is_first` of it."""
    word, style = SEVERITIES[ticket.severity]
    is_open, is_folded = ticket.status.open, storm_size > 1 and not is_inside
    title = spaced(
        line("▾" if is_first else "│", KEY) if is_inside else None,
        line("◆", KEY) if is_marked else None,
        line(word.ljust(4), style if is_open else MUTED),
        line(ticket.title, "" if is_open else MUTED),
    )
    storm, host = line(f"▸ storm of {storm_size}", KEY), line(ticket.host or "no host", MUTED)
    claimant = ticket.claimant(now())
    marks = spaced(
        line(f"×{ticket.reports}", MUTED) if ticket.reports > 1 and not is_folded else None,
        line(f"@{claimant}", "$accent").truncate(9, ellipsis=True) if claimant else None,
        line(ticket.id, MUTED) if not is_folded else None,
        line(age(ticket.created_at).rjust(3), MUTED),
    )
    for status in status_word(ticket.status), status_word(ticket.status)[0]:
        state = spaced(line("│", KEY) if is_inside else None, status, storm if is_folded else host)
        if state.cell_length + marks.cell_length < width:
            break  # Where there is no room for all, the sign alone tells the status.
    return spread(title, GAP, width), spread(state, marks, width)
