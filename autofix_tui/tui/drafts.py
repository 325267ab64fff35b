"""A fix as it stands in the terminal's fields."""

from msgspec import Struct

from autofix_tui.domain.diagnosis import Diagnosis
from autofix_tui.domain.requests import Approval
from autofix_tui.domain.runbooks import Advice
from autofix_tui.domain.text import visible
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.look import one_line


def loadable(diagnosis: Diagnosis) -> list[Advice]:
    """Of these, only memory's proposal is ever in the editor unasked."""
    counsel = diagnosis.counsel
    models = [counsel.proposal] if counsel and counsel.proposal else []
    return [*diagnosis.fixes, *models, *diagnosis.avoid]


class Draft(Struct, frozen=True):
    """Control characters are spelt out on the way in, so what is approved is what was shown."""

    commands: str = ""
    probe: str = ""
    host: str = ""
    note: str = ""

    @classmethod
    def proposed_for(cls, ticket: Ticket) -> "Draft":
        if ticket.proposal is None:
            return cls(host=one_line(ticket.host or ""))
        plan = ticket.proposal.plan
        return cls._shown("\n".join(plan.commands), plan.probe, plan.host or ticket.host)

    @classmethod
    def _shown(cls, commands: str, probe: str | None, host: str | None, note: str = "") -> "Draft":
        return cls(visible(commands), one_line(probe or ""), one_line(host or ""), note)

    def with_fix(self, fix: Advice, ticket: Ticket) -> "Draft":
        """One runbook's named host must not be carried over to another."""
        proposal, targets = ticket.proposal, {it.target for it in loadable(ticket.diagnosis)}
        if proposal and proposal.runbook_id == fix.runbook_id:
            plan = proposal.plan
            host = plan.host or ticket.host or self.host
            return self._shown("\n".join(plan.commands), plan.probe, host, self.note)
        was_typed = self.host not in (self.proposed_for(ticket).host, *targets)
        host = fix.target or (self.host if was_typed else ticket.host or "")
        return self._shown(fix.command, fix.probe, host, self.note)

    @property
    def target(self) -> str | None:
        return self.host.strip() or None

    def approval(self, attempts: int) -> Approval:
        """The engine splits the text into steps, since that takes the shell's grammar."""
        return Approval((self.commands,), self.probe.strip(), self.target, self.note, attempts)
