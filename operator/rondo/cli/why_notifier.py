"""What `rondo why notifier/NAME` prints."""

from collections.abc import Sequence

from rondo.api.base import Json
from rondo.api.commands import see_events
from rondo.api.names import Key
from rondo.api.notifier import Notifier
from rondo.api.resources import NOTIFIERS
from rondo.cli.health_notes import health_data, not_healthy
from rondo.cli.output import Cell, Format, paint, show, show_data, table, utc
from rondo.client.catalog import Catalog
from rondo.client.explain.health.verdict import Health
from rondo.client.explain.why.notices import NoticeView, advice_on, notices_of
from rondo.errors import count


def show_notifier(catalog: Catalog, key: Key, health: Health, flags: Sequence[str], output: Format) -> None:
    notifier = catalog.subject(NOTIFIERS, key)
    if isinstance(notifier, Notifier):
        notices, waiting = notices_of(notifier), notifier.status.waiting_count
        advice = advice_on(notifier) if health.reported else []
    else:
        notices, waiting, advice = [], 0, [see_events(key, "notifier/")]
    commands = [(each.purpose, each.plus(*flags).line) for each in advice]
    if output != Format.TEXT:
        offered = [{"purpose": purpose, "command": line} for purpose, line in commands]
        show_data({"notices": [*map(_data, notices)], "commands": offered, **health_data(health)}, output)
        return
    verdict = not_healthy(NOTIFIERS, key, health.without_command()) or f"Notifier {key.name} is healthy"
    show([paint(f"{verdict}."), ""])
    header = ("TIME", "STATE", "TRIES", "NOTICE", "MESSAGE")
    show(table(header, map(_row, notices)) if notices else ["It has sent no notice yet."])
    show([f"\nThe notices about {count(waiting, 'job')} wait for groupSeconds or for their turn."] if waiting else [])
    show(line for purpose, command in commands for line in (f"\n{purpose}:", f"  {paint(command, bold=True)}"))


def _row(notice: NoticeView) -> list[str | Cell]:
    again = notice.next_try_time and f"sent again at {utc(notice.next_try_time)}"
    message = "; ".join(each for each in (notice.message, again) if each)
    return [utc(notice.time) or "", Cell(notice.state), str(notice.tries), notice.title, message]


def _data(notice: NoticeView) -> Json:
    named = {name: getattr(notice, name) for name in ("title", "state", "tries", "job", "message")}
    return {**named, "time": utc(notice.time), "nextTryTime": utc(notice.next_try_time)}
