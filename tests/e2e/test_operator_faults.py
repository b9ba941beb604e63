"""An operator process behind a proxy that refuses chosen calls: it recovers, or says that it cannot."""

import pytest

from tests.chaos import proxy as proxies
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.operator_process import OperatorProcess


class Proxy(proxies.Proxy):
    """Can also answer the watches of ScheduledJobs with any status, and leave their listings alone."""

    def __init__(self, api):
        super().__init__(api)
        self.watch_statuses = []
        self.told_to_wait = set()
        """The kinds whose next watch or renewal gets a 429 with the longest Retry-After that the server gives."""

    def refuse_watches(self, *statuses):
        watch = eventually(lambda: self.watch)
        self.watch_statuses += statuses
        self._cut(watch)

    @property
    def watch(self):
        return next((one for one in list(self.watches) if one.plural == "scheduledjobs" and not one.is_cut), None)

    async def _forward(self, request, call):
        if call.plural in self.told_to_wait and (call.method == "PUT" or "watch" in request.query):
            self.told_to_wait.remove(call.plural)
            return proxies.web.Response(status=429, headers={"Retry-After": "32"})
        if "watch" in request.query and call.plural == "scheduledjobs" and self.watch_statuses:
            status = self.watch_statuses.pop(0)
            return proxies.web.json_response({"kind": "Status", "code": status, "message": "planted"}, status=status)
        return await super()._forward(request, call)


@pytest.fixture
def team(new_namespace):
    return new_namespace()


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster.api) as proxy:
        yield proxy


@pytest.fixture
def proxied(request, proxy, team):
    """Its first call of each path is answered with a 500."""
    asked = set()
    proxy.refuse = lambda call: None if call.plural in asked else asked.add(call.plural) or 500
    operator = OperatorProcess(request, proxy.admit()[1], team)
    operator.wait_until_ready()
    proxy.refuse = lambda call: None
    return operator


def test_a_leader_watches_again_after_any_status_and_gives_up_the_lease_if_it_cannot(proxied, proxy, team):
    for status in (404, 410, 401, 400, 403, 429, 503):
        proxy.refuse_watches(status)
        eventually(lambda: not proxy.watch_statuses and proxy.watch, timeout=20)
        team.apply(scheduled_job(f"after-{status}", "@yearly"))
        eventually(lambda s=status: team.status("sj", f"after-{s}")["observedGeneration"], equals=1, timeout=20)
    assert proxied.process.poll() is None

    proxy.refuse_watches(*[500] * 1000)
    eventually(proxied.process.poll, equals=1)
    assert "gave up the Lease, and exiting: the watch of scheduledjobs" in proxied.logs()
    assert not team.get("lease", "rondo")["spec"].get("holderIdentity")


def test_a_leader_outlasts_the_longest_retry_after_on_its_watches_and_its_lease(proxied, proxy, team):
    proxy.told_to_wait = {"leases", "scheduledjobs", "pods"}
    for watch in list(proxy.watches):
        if watch.plural in ("scheduledjobs", "pods"):
            proxy._cut(watch)
    eventually(lambda: proxy.told_to_wait, equals=set())
    team.apply(scheduled_job("afterwards", "@yearly"))
    eventually(lambda: team.status("sj", "afterwards")["observedGeneration"], equals=1, timeout=90)
    assert proxied.process.poll() is None


def test_a_status_write_that_keeps_failing_is_told_of_until_it_works(proxied, proxy, team):
    proxy.refuse = lambda call: 500 if (call.method, call.plural) == ("PUT", "scheduledjobs") else None
    team.apply(scheduled_job("report", "@yearly"))
    eventually(lambda: team.events("sj", "report", "StatusRefused"))
    assert proxied.series("rondo_reconcile_failing", name="report", reason="StatusRefused") == [1]

    proxy.refuse = lambda call: None
    team.annotate("sj", "report", "example.com/nudge", "1")
    eventually(lambda: proxied.series("rondo_reconcile_failing"), equals=[])
    assert team.condition("sj", "report", "Ready")["status"] == "True"
    assert len(team.events("sj", "report", "StatusRefused")) == 1
