"""A task's verdict that is kept between passes must not outlive a wait for pods that are stopping."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from rondo.api.names import Key
from rondo.kinds.scheduledjob.dependencies.backlog import Backlog
from rondo.kinds.scheduledjob.dependencies.verdicts import Terms, Verdict

PLANNED = 3600
WAITS = Verdict((Mock(state="Waiting", reason="UpstreamUnfinished"),), PLANNED, PLANNED + 1, 0)
STARTS = WAITS._replace(waits=())


@pytest.mark.parametrize(("stopping", "ready"), [(PLANNED, [PLANNED]), (PLANNED + 60, [])])
def test_it_is_judged_again_once_they_have_stopped_though_no_run_is_open(stopping, ready):
    history, place = Mock(), Mock()
    place.siblings.open_runs = place.siblings.starting = ()

    def backlog(active, verdict, memo):
        place.siblings.deciding.return_value = [SimpleNamespace(rules=None, history=history, results=(), active=active)]
        made = Backlog(Key("team", "flow-drop"), history, (), Terms(backfill=True), memo, True, place)
        made.judge = lambda _: verdict
        return made

    first = backlog([SimpleNamespace(planned_time=stopping, finished_at=1)], WAITS, None)
    assert first.sort([[PLANNED]]).waiting == [PLANNED]
    assert backlog([], STARTS, first.memo).sort([[PLANNED]]).ready == ready
