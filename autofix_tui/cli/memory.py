"""Looking at memory, correcting it, and moving it in and out of files."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import BinaryIO

import click

from autofix_tui.cli.describing import plan_lines
from autofix_tui.cli.output import indented, json_option, remark, report, table
from autofix_tui.cli.reading import bounded
from autofix_tui.cli.runs import commands_option
from autofix_tui.client import Client
from autofix_tui.domain.errors import AutofixError
from autofix_tui.domain.protocol import MAX_IMPORT_BYTES
from autofix_tui.domain.replies import ImportReport, RunbookDetail, RunbookPage, RunbookSummary
from autofix_tui.domain.requests import Correction, RunbookEdit, RunbookFilter
from autofix_tui.domain.runbooks import Plan
from autofix_tui.domain.text import count

PROGRESS_SECONDS = 1
CORRECTIONS: dict[Correction, str] = {
    "pause": "Make a runbook ask, until it is resumed.",
    "never-automatic": "Make a runbook always ask.",
    "resume": "Lift a runbook's pause, and its mark of never automatic.",
    "routine": "Say that needing a runbook often masks no cause.",
    "forget": "Take a runbook and its record out of memory.",
}

runbook_argument = click.argument("runbook_id", metavar="ID")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def runbooks(ctx: click.Context) -> None:
    """List and correct the runbooks in memory."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_runbooks)


@runbooks.command("list")
@click.option("--search", help="Words in the commands or the signature.")
@click.option("--limit", type=click.IntRange(0, 10_000), default=100, show_default=True)
@json_option
def list_runbooks(search: str | None, limit: int) -> None:
    """List runbooks, the most recently used first."""
    report(Client().runbooks(RunbookFilter(search, limit)), _library)


@runbooks.command()
@runbook_argument
@json_option
def show(runbook_id: str) -> None:
    """Show a runbook with its lessons."""
    report(Client().runbook(runbook_id), _runbook_lines)


@runbooks.command()
@runbook_argument
@commands_option
@click.option("--probe", help="The new probe. An empty one removes it.")
@json_option
def edit(runbook_id: str, commands: tuple[str, ...], probe: str | None) -> None:
    """Put a new runbook, with no trust yet, in this one's place."""
    report(Client().edit_runbook(runbook_id, RunbookEdit(commands, probe)), _runbook_lines)


def _add_correction(correction: Correction, explanation: str) -> None:
    @runbooks.command(correction, help=explanation)
    @runbook_argument
    @json_option
    def correct(runbook_id: str) -> None:
        lesson = Client().correct_runbook(runbook_id, correction)
        report(lesson, lambda it: [f"Done. To undo it: autofix memory retract {it.id[:8]}"])


for each in CORRECTIONS.items():
    _add_correction(*each)


@click.group()
def memory() -> None:
    """Import, export and retract lessons."""


@memory.command("import")
@click.argument("files", nargs=-1, required=True, type=click.File("rb", lazy=True))
@click.option("--dry-run", is_flag=True, help="Show what would be learned, and learn nothing.")
@json_option
def import_files(files: tuple[BinaryIO, ...], dry_run: bool) -> None:
    """Import history (JSON Lines, Markdown, CSV) or an exported memory.

    Importing a file again adds no duplicates. Imported fixes only suggest.
    """
    client, refused = Client(), False
    for file in files:
        try:
            name, data = Path(file.name).name, bounded(file, MAX_IMPORT_BYTES)
            report(_import_with_progress(client, name, data, dry_run), _import_lines)
        except AutofixError as error:
            if len(files) == 1:
                raise
            remark(f"Error: {file.name} was not imported. {error}")
            refused = True
        finally:
            file.close()
    sys.exit(refused)


@memory.command()
@json_option
def export() -> None:
    """Print every lesson, as JSON Lines that `memory import` reads."""
    sys.stdout.buffer.writelines(Client().export_memory())


@memory.command()
@click.argument("lesson_id", metavar="LESSON")
@json_option
def retract(lesson_id: str) -> None:
    """Take back one lesson. `runbooks show` lists their ids."""
    report(Client().retract(lesson_id), lambda _lesson: ["Retracted."])


def _import_with_progress(client: Client, name: str, data: bytes, dry_run: bool) -> ImportReport:
    done: Future[ImportReport] = Future()

    def send() -> None:
        try:
            done.set_result(client.import_file(name, data, dry_run=dry_run))
        except Exception as error:
            done.set_exception(error)

    before = client.overview().lessons
    # A daemon, so that Ctrl+C need not wait for the engine.
    Thread(target=send, daemon=True).start()
    while not wait([done], PROGRESS_SECONDS).done:
        with suppress(AutofixError):
            overview = client.overview()
            added = overview.lessons - before
            progress = f"{added} learned, {overview.unindexed} to index" if added else "reading"
            remark(f"{name}: {progress}")
    return done.result()


def _import_lines(imported: ImportReport) -> Iterator[str]:
    yield (
        f"{imported.file} ({imported.format}, {count(imported.records, 'record')}): "
        f"{count(imported.added, 'lesson')} {'to add' if imported.dry_run else 'added'}, "
        f"{imported.already_known} known already, {len(imported.skipped)} skipped."
    )
    for moment in imported.preview:
        yield f"  {moment.ref}: {moment.summary}"
        yield from [indented(moment.command, "      ")] if moment.command else []
    if imported.dry_run and imported.added > len(imported.preview):
        yield f"  and {imported.added - len(imported.preview)} more."
    yield from (f"  Skipped {skip.where}: {skip.reason}" for skip in imported.skipped)


def _library(page: RunbookPage) -> Iterator[str]:
    if not page.total:
        yield "No runbooks. Teach a fix, or bring history in with `autofix memory import`."
        return
    rows = (
        [
            summary.id[:8],
            _trust(summary),
            f"{summary.would_have_run} ({summary.same_fix_chosen} chosen)",
            ", ".join(summary.flags) or "-",
            "\n".join(summary.runbook.commands),
        ]
        for summary in page.runbooks
    )
    yield from table(["ID", "TRUST", "WOULD HAVE RUN", "FLAGS", "COMMANDS"], rows)
    if page.total > len(page.runbooks):
        yield f"{len(page.runbooks)} of {page.total}. See more with --limit or --search."


def _runbook_lines(detail: RunbookDetail) -> Iterator[str]:
    runbook = detail.runbook
    yield f"Runbook {detail.id}, on {runbook.target or 'the host of the ticket'}:"
    yield from plan_lines(Plan(runbook.target, runbook.commands, runbook.probe))
    yield from (f"  slot «{slot.name}»: {slot.kind}, like {slot.shape}" for slot in runbook.slots)
    yield from (f"  one-off: {literal}" for literal in runbook.one_offs)
    yield from (f"Fault: {signature}" for signature in detail.signatures)
    yield f"Record: {detail.record}"
    yield f"Trust: {_trust(detail)}"
    yield f"Flags: {', '.join(detail.flags) or 'none'}"
    yield (
        f'Under "ask" it would have run on {count(detail.would_have_run, "ticket")}, '
        f"and the engineer chose it on {detail.same_fix_chosen} of those.\n"
    )
    rows = (
        [it.lesson_id[:8], f"{it.at.astimezone():%F %R}", it.by, it.ref or "-", it.summary, it.note]
        for it in detail.lessons
    )
    yield from table(["LESSON", "WHEN", "BY", "FROM", "OUTCOME", "NOTE"], rows)


def _trust(summary: RunbookSummary) -> str:
    return ", ".join(f"{place} {trust:.2f}" for place, trust in summary.trust.items()) or "none"
