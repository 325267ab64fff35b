"""The list of runbooks equals a plain sort and scan."""

from datetime import UTC, datetime, timedelta
from random import Random

from autofix_tui.domain.lessons import Kind, Lesson
from autofix_tui.domain.runbooks import Runbook
from autofix_tui.memory import listing

WORDS = ["nginx", "Orders-API", "orders", "disk", "full", *(f"svc{n}" for n in range(40))]
SEARCHES = ["", " ", "restart", "ORDERS", "api disk", "svc1", "svc17 restart", "x", "absent"]


async def test_any_page_of_any_search_while_lessons_come_with_any_dates(monkeypatch):
    monkeypatch.setattr(listing, "_READ_AT_ONCE", 3)
    random, listed, dates, texts = Random(1), listing.Listing(), {}, {}
    for number in range(600):
        name, at = random.choice(WORDS), datetime(2026, 1, 1, tzinfo=UTC)
        lesson = Lesson(
            id=str(number),
            kind=Kind.WORKED,
            at=at + timedelta(days=random.randint(0, number)),
            by="asha",
            signature=" ".join(random.sample(WORDS, 2)),
            runbook=Runbook((f"restart {name}",)),
        )
        listed.add(name, lesson)
        dates[name] = max(dates.get(name, at), lesson.at)
        texts[name] = f"{texts.get(name, '')} restart {name} {lesson.signature}".lower()
        if random.random() < 0.3:
            search, offset, limit = random.choice(SEARCHES), *random.sample([0, 0, 2, 5, 50], 2)
            found = [it for it in texts if all(w in texts[it] for w in search.lower().split())]
            found.sort(key=lambda it: (dates[it], it), reverse=True)
            assert await listed.page(search, offset, limit) == (found[offset:][:limit], len(found))
