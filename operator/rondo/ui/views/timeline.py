"""Instances on one time axis. However long the range, a row has no more marks than the page has room for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice, pairwise

from rondo.api.base import Json
from rondo.api.calendar import Calendar
from rondo.api.names import Key
from rondo.api.resources import CALENDARS
from rondo.client.explain.health.summaries import ON_REQUEST
from rondo.client.explain.instances import Instances, Status
from rondo.errors import InputError
from rondo.planning.working_days import WorkingDays
from rondo.planning.zones import DAY, HOUR, MINUTE, clock_for, day_number
from rondo.ui.views.connections import connected
from rondo.ui.views.families import families
from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.instance import planned_instance
from rondo.ui.views.stale import STALE, sign_of, signs

PAGE_SIZE = 25
MAX_ROW_INSTANCES = 100_000

_SHORTEST, _LONGEST = 10 * MINUTE, 400 * DAY
_SPANS = (HOUR, 6 * HOUR, DAY, 36 * HOUR, 2 * DAY, 3 * DAY, 10 * DAY, 40 * DAY, 62 * DAY)
_ENOUGH = 4  # instances a row
_MOST_CONNECTED_ROWS = 50
# A column of many instances shows the first of these that it holds, so that one failure in a month stays in sight.
_WORST_FIRST = (
    *(Status.FAILED, Status.CANCELLED, Status.RUNNING, Status.WAITING, Status.QUEUED),
    *(STALE, Status.SKIPPED, Status.UNKNOWN, Status.SUCCEEDED, Status.PLANNED, Status.NOT_SCHEDULED),
)


def timeline(inputs: ViewInputs, query: Query) -> Json:
    catalog, subject = inputs.catalog, query.key("job")
    ordered = [key for members in families(inputs, query) for key in members if catalog.scheduled(key)]
    page, paging = query.page_of([key for key in ordered if query.admits(key)], PAGE_SIZE)
    selected, keys = None, set(page)
    if subject and (at := query.instant("at")) is not None:
        selected = connected(inputs, *planned_instance(inputs, subject, at))
        # Whatever the filters and the page, each line has a row to end on.
        links = [*selected["upstream"], *selected["downstream"]][:_MOST_CONNECTED_ROWS]
        keys |= {subject, *(Key(link["namespace"], link["name"]) for link in links)}
    jobs = {key: inputs.instances(key) for key in ordered if key in keys}
    readable = list(filter(None, jobs.values()))
    start, end = _range(inputs, query, readable, selected)
    columns = query.number("columns", 250, 20, 2000)
    zones = {selected["zone"]} if selected else {each.zone.key for each in readable}
    return {
        "from": start,
        "to": end,
        "zone": zones.pop() if len(zones) == 1 else None,
        "rows": [_row(inputs, key, instances, start, end, columns) for key, instances in jobs.items()],
        "selected": selected,
        "namespaces": inputs.namespaces(),
        **paging,
    }


def failure(inputs: ViewInputs, query: Query) -> Json:
    """The failure next to the selected instance, or else to the range's edge, among all jobs that pass the filters."""
    is_earlier, subject = query.text("direction") == "earlier", query.key("job")
    at = query.instant("at") or query.instant("to" if is_earlier else "from") or inputs.now
    found: list[tuple[int, Key]] = []
    for key in (key for members in families(inputs, query) for key in members if query.admits(key)):
        # Failures of one moment come in the order of their jobs' names.
        includes_at = subject is None or (key < subject if is_earlier else key > subject)
        start, end = (at - _LONGEST, at + includes_at) if is_earlier else (at + (not includes_at), at + _LONGEST)
        if found:  # only a nearer one matters now
            start, end = (found[0][0], end) if is_earlier else (start, found[0][0] + 1)
        if instances := inputs.instances(key):
            failed = islice(instances.planned_between(start, end, [Status.FAILED], is_earlier), 1)
            found = sorted([*found, *((each.planned, key) for each in failed)], reverse=is_earlier)[:1]
    if not found:
        return {"found": None}
    time, key = found[0]
    return {"found": {**key._asdict(), "time": time}}


def _range(inputs: ViewInputs, query: Query, jobs: Sequence[Instances], selected: Json | None) -> tuple[int, int]:
    start, end = query.instant("from"), query.instant("to")
    if start is not None and end is not None:
        if not _SHORTEST <= end - start <= _LONGEST:
            raise InputError(f"to must be from {_SHORTEST // MINUTE} minutes to {_LONGEST // DAY} days after from")
        return start, end
    if start is not None or end is not None:
        raise InputError("give both from and to, or neither")
    if selected:
        return _around(selected)
    span = query.number("span", _natural_span(jobs, inputs.now), _SHORTEST, _LONGEST)
    # Whoever asks for a week or a month wants to see that much of the past.
    past = span * 3 // 4 if span <= 2 * DAY else span - span // 31
    start = (inputs.now - (span // 20 if inputs.catalog.from_files else past)) // MINUTE * MINUTE
    return start, start + span


def _around(selected: Json) -> tuple[int, int]:
    """A range that holds an instance and its connections, but for far dependents, which would squeeze all else."""
    time = selected["time"]
    waits, dependents = (
        [link[edge] for link in selected[side] if link["count"] for edge in ("first", "last")]
        for side in ("upstream", "downstream")
    )
    times = [time, *waits, *(each for each in dependents if each < time + DAY)]
    low, high = min(times), max(times)
    needed = max(1.1 * (high - low), min(4 * (time - (selected["previous"] or time)), DAY))
    span = next((each for each in _SPANS if each >= needed), _SPANS[-1])
    start = max((low + high - span) // 2, time - span * 19 // 20) // MINUTE * MINUTE
    return start, start + span


def _natural_span(jobs: Sequence[Instances], now: int) -> int:
    """A day, unless less already shows a few instances of every job."""
    for span in (HOUR, 6 * HOUR):
        if all(job.history.timeline.count(now - span, now) >= _ENOUGH for job in jobs):
            return span
    return DAY


def _row(inputs: ViewInputs, key: Key, instances: Instances | None, start: int, end: int, columns: int) -> Json:
    view = inputs.job(key)
    fault = view.fault or (instances.links.hold if instances else None)
    row: Json = {
        **key._asdict(),
        **inputs.names(key),
        "schedule": view.body["spec"].get("schedule") or ON_REQUEST,
        "zone": view.zone.key,
        "problem": fault.message if fault else None,
        "marks": [],
        "manual": [],
        "closed": [],
    }
    if instances is None:
        return row
    planned, (born, ends) = instances.history.timeline, instances.history.lifetime
    runs = (run for run in instances.manual() if start <= run.planned < end)
    row["closed"] = _closed_days(instances, start, end)
    row["manual"] = [{"time": run.planned, "state": sign_of(run), "manual": run.origin} for run in runs]
    if planned.count(start, end) > MAX_ROW_INSTANCES:
        return row | {"note": f"more than {MAX_ROW_INSTANCES:,} instances: zoom in"}
    marks = _marks(*signs(instances, start, end), start, end, columns)
    return row | {"marks": marks, "next": planned.first(max(born, end), ends)}


def _closed_days(instances: Instances, start: int, end: int) -> list[tuple[int, int]]:
    """The stretches that the job's Calendar, as it is now, says are not worked."""
    use, catalog = instances.job.spec.calendar, instances.catalog
    key = use and Key(instances.key.namespace, use.name)
    if not (key and catalog.body(CALENDARS, key) and isinstance(calendar := catalog.subject(CALENDARS, key), Calendar)):
        return []
    clock, days = clock_for(instances.zone.key), WorkingDays.of(calendar.spec)
    last = min(clock.day_of(end - 1), day_number(calendar.spec.valid_through))
    stretches = (
        list(alike) for worked, alike in groupby(range(clock.day_of(start), last + 1), days.is_worked) if not worked
    )
    return [(clock.day_bounds(each[0])[0], clock.day_bounds(each[-1])[1]) for each in stretches]


def _marks(times: list[int], states: Sequence[str], start: int, end: int, columns: int) -> list[Json]:
    if len(times) <= columns:
        return [{"time": time, "state": state} for time, state in zip(times, states, strict=True)]
    # Whole minutes on a fixed grid, so that columns are even and keep their places as the range moves.
    width = -(-(end - start) // (columns * MINUTE)) * MINUTE
    marks: list[Json] = []
    for low, high in pairwise(bisect_left(times, edge) for edge in range(start - start % width, end + width, width)):
        if counts := Counter(states[low:high]):
            mark: Json = {"time": times[low], "state": next(each for each in _WORST_FIRST if each in counts)}
            marks.append(mark | {"last": times[high - 1], "counts": counts} if high - low > 1 else mark)
    return marks
