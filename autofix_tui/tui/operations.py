"""What the engineer asks of the engine. Each request is bound to the ticket that it began on."""

from collections.abc import Callable, Coroutine
from functools import partial

from textual.screen import Screen
from textual.widgets import Input, TextArea

from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import AutofixError, InvalidInputError
from autofix_tui.domain.requests import Approval, Closing, FixTried, MatchVerdict, TerminalCommand
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.dialogs.approval import approval_dialog
from autofix_tui.tui.dialogs.dialog import Question
from autofix_tui.tui.link import Link, in_thread
from autofix_tui.tui.look import COMMAND, MUTED, line, spaced, text, toast
from autofix_tui.tui.panes.terminal import Terminal
from autofix_tui.tui.widgets.fields import Editor, field
from autofix_tui.tui.widgets.page import GAP, Block, Item


class Operations(Screen[None]):
    """The half of the dashboard that changes things."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link = link
        self.board = link.board
        self.client = link.client

    @property
    def terminal(self) -> Terminal:
        return self.query_one(Terminal)

    @property
    def ticket(self) -> Ticket:
        assert self.board.selected, "an action on a ticket applies only while one is selected"
        return self.board.selected

    def select(self, ticket: Ticket) -> None:
        raise NotImplementedError

    def leave_field(self) -> None:
        raise NotImplementedError

    def action_approve(self) -> None:
        self._attempt(self._preview(self.ticket))

    async def _preview(self, ticket: Ticket) -> None:
        if self.focused:
            await self.focused.wait_for_refresh()  # The last letters may still be on their way.
        draft = self.terminal.draft
        if not draft.commands.strip():
            raise InvalidInputError("There is nothing to run yet. Press e and type the fix.")

        async def send(approval: Approval) -> None:
            await in_thread(self.client.approve, ticket.id, approval)
            self.leave_field()

        preview = await in_thread(self.client.preview, ticket.id, draft.approval(ticket.attempts))
        # Whoever has typed on meanwhile could confirm with a letter meant for the editor.
        if self.is_active and self.board.selected_id == ticket.id and self.terminal.draft == draft:
            self.app.push_screen(approval_dialog(ticket, preview, draft.note, send))

    def run_read(self) -> None:
        self._attempt(self._read(self.ticket, self.terminal.read.value))

    async def _read(self, ticket: Ticket, command: str) -> None:
        prompt = self.terminal.read
        if not command.strip():
            return
        prompt.clear()
        try:
            await in_thread(
                self.client.run, ticket.id, TerminalCommand(command, self.terminal.draft.target)
            )
        except AutofixError:
            if not prompt.value and self.board.selected_id == ticket.id:
                prompt.insert_text_at_cursor(command)
            raise

    def action_cancel_run(self) -> None:
        why = line("The command is ended where it stands, and nothing is learned.")
        self._ask("Cancel run", [why], partial(self.client.cancel, self.ticket.id))

    def action_did_not_work(self) -> None:
        ticket = self.ticket
        ran = ticket.run.plan.commands if ticket.run else ()
        self._ask_with_note(
            "Did not work",
            [
                *(Item(line("$ ", MUTED), text(command, COMMAND), exact=True) for command in ran),
                line("The fix loses its trust and is listed under Avoid. The ticket waits again."),
            ],
            lambda note: self.client.record_outcome(ticket.id, FixTried(False, note=note)),
        )

    def action_close(self, fixed_elsewhere: bool) -> None:
        ticket = self.ticket
        self._ask_with_note(
            "Fixed elsewhere" if fixed_elsewhere else "Dismiss",
            [line("The ticket closes, and no fix gets the credit.")],
            lambda note: self.client.close(ticket.id, Closing(fixed_elsewhere, note)),
        )

    def action_reopen(self) -> None:
        why = line("The ticket waits for an engineer again.")
        self._ask("Reopen", [why], partial(self.client.reopen, self.ticket.id))

    def action_judge_match(self, same_fault: bool) -> None:
        ticket, match = self.ticket, self.ticket.diagnosis.match
        assert match
        effect = "This wording is known from now on." if same_fault else "It is not offered again."
        self._ask(
            "Same fault" if same_fault else "Not the same",
            [
                Item(line("then ", MUTED), text(match.signature)),
                Item(line("now  ", MUTED), text(ticket.signature)),
                GAP,
                line(effect),
            ],
            partial(self.client.judge_match, ticket.id, MatchVerdict(same_fault, match.signature)),
        )

    def action_claim(self) -> None:
        change = self.client.release if self.board.is_mine(self.ticket) else self.client.claim
        self._attempt(in_thread(change, self.ticket.id))

    def claim_if_held(self) -> None:
        """A brake that lifts must not start a run under the engineer's hands."""
        ticket = self.board.selected
        if ticket and ticket.held_by_brake and ticket.claimant(now()) is None:
            self._attempt(in_thread(self.client.claim, ticket.id))

    def action_pause(self) -> None:
        if self.board.overview.paused is None:
            self._attempt(in_thread(self.client.set_paused, True))
            return
        why = line("Trusted runbooks run unattended again, also for the tickets that were held.")
        resume = partial(in_thread, self.client.set_paused, False)
        self.app.push_screen(Question("Resume autonomy", [why], "Resume", resume))

    def action_new_ticket(self) -> None:
        report = Editor("report", "the error, as it was printed")
        host, severity = (
            field("on", "where it happened"),
            field("severity", "critical, high or low"),
        )

        async def submit() -> None:
            named = host.value.strip() or None, severity.value.strip() or None
            self.select(await in_thread(self.client.submit, report.text, *named))

        fields: dict[str, Input | TextArea] = {"report": report, "host": host, "severity": severity}
        why = line("A trusted runbook for this fault may run on the host at once.", MUTED)
        self.app.push_screen(Question("New ticket", [why], "File", submit, fields, must_type=True))

    def _ask(self, verb: str, blocks: list[Block], request: Callable[[], object]) -> None:
        act = partial(in_thread, request)
        self.app.push_screen(Question(verb, [*self._subject(), *blocks], verb, act))

    def _ask_with_note(
        self, verb: str, blocks: list[Block], request: Callable[[str], object]
    ) -> None:
        note = field("why", "press Tab to add one")
        act = partial(in_thread, lambda: request(note.value))
        self.app.push_screen(Question(verb, [*self._subject(), *blocks], verb, act, {"note": note}))

    def _subject(self) -> list[Block]:
        ticket = self.ticket
        host = line(ticket.host or "", "bold")
        return [spaced(line(ticket.id, "$accent"), host, line(ticket.title)), GAP]

    def _attempt(self, request: Coroutine[None, None, object]) -> None:
        async def report_refusal() -> None:
            try:
                await request
            except AutofixError as error:
                toast(self.app, str(error), "error")

        self.run_worker(report_refusal())
