"""Reports an upstream that cannot be relied on, and remembers since when each has existed."""

from collections.abc import Iterator, Mapping

from rondo.api.names import Key
from rondo.kinds.scheduledjob.changes import HistoryChange, StatusChange, Unready
from rondo.kinds.scheduledjob.dependencies.graph import permits
from rondo.kinds.scheduledjob.dependencies.upstream_lives import remembered
from rondo.kinds.scheduledjob.dependencies.upstreams import Links, Upstream, upstream_key
from rondo.kinds.scheduledjob.state import JobState


def check_upstreams(
    state: JobState, upstreams: Mapping[Key, Upstream | None], links: Links
) -> Iterator[HistoryChange | StatusChange | Unready]:
    key, lives = state.job.metadata.key, state.history.upstream_lives or {}
    if state.spec.depends_on or lives:
        named = {theirs: upstreams.get(theirs) for theirs in (upstream_key(key, one) for one in state.spec.depends_on)}
        records = {up: one.record if one and permits(up, one.allowed, key) else None for up, one in named.items()}
        yield HistoryChange(upstream_lives=remembered(lives, records) or None)
    yield StatusChange(unusable_upstream=str(links.culprit) if links.culprit else None)
    if links.hold and not links.updating:
        yield Unready(links.hold)
