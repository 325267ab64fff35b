"""All of the dashboard that its first frame does without, and so does not wait to import."""

from autofix_tui.tui.notebook import Notebook
from autofix_tui.tui.panes.memory import Inspector
from autofix_tui.tui.panes.search import Search
from autofix_tui.tui.panes.terminal import Terminal
from autofix_tui.tui.panes.workspace import Workspace
from autofix_tui.tui.screens.dashboard import Dashboard
from autofix_tui.tui.work.desk import Desk
from autofix_tui.tui.work.fixing import Fixing
from autofix_tui.tui.work.navigation import Navigation
from autofix_tui.tui.work.running import Running


async def furnish(screen: Dashboard) -> None:
    notebook = Notebook(screen.client.connection.paths.state_dir / "drafts.json")
    running, screen.desk = Running(screen), Desk(screen)
    screen.terminal = Terminal(screen.link, notebook, running.run_typed, screen.leave_field)
    search = Search(screen.leave_field)
    navigation = Navigation(screen, search)
    with screen.app.batch_update():
        await screen.tickets.mount(search, before=screen.tickets.stream)
        await screen.panes["Workspace"].furnish(Workspace(screen.board, screen.terminal))
        await screen.panes["Memory"].furnish(Inspector(screen.board))
    owners = {"Fix": Fixing(screen), "Terminal": running, "Tickets": screen.desk}
    screen.owners = {**owners, "Panes": navigation, **screen.owners}
