"""Time in which a task was suspended is not drawn as time in a queue."""

from rondo.ui.views.inputs import Query, ViewInputs
from rondo.ui.views.run import planned_run
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task
from tests.unit.kinds.scheduledjob.support import short
from tests.unit.ui.shop import catalog_in


def test_a_suspension_has_its_own_bar_while_it_lasts_and_afterwards(monkeypatch):
    def long_bars():
        inputs = ViewInputs(catalog_in(rondo.world), int(rondo.world.now))
        page = planned_run(inputs, Query({"namespace": "default", "name": "p", "time": "2026-03-03T01:00:00Z"}))
        bars = page["tasks"][1]["spans"]
        return [(state, short(start)[:5], short(end)[:5]) for state, start, end, *_ in bars if end - start > 60]

    rondo = PaperCluster(monkeypatch, task("a"), task("b", "a"))
    rondo.until("01:05")
    rondo("suspend pipeline/p")
    rondo.until("01:10")
    rondo.finish("a")
    rondo.until("01:20")
    assert long_bars() == [("Waiting", "01:00", "01:10"), ("Suspended", "01:10", "01:20")]
    rondo("resume pipeline/p")
    rondo.until("01:30")
    assert long_bars()[1:] == [("Suspended", "01:10", "01:20"), ("Running", "01:20", "01:30")]
