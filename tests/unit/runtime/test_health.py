"""What the probes make of the watches, the queue and the Lease."""

from types import SimpleNamespace

import pytest

from rondo.api.names import Key
from rondo.api.resources import JOBS, PODS
from rondo.kube.fence import Fence
from rondo.runtime.main import _Operator
from rondo.runtime.settings import Settings
from rondo.runtime.watch_health import WatchHealth


class Watched:
    def __init__(self, *namespaces):
        self.now = 0
        self.health = WatchHealth([(kind, each) for kind in (JOBS, PODS) for each in namespaces], lambda: self.now)

    def hear(self, namespace):
        for kind in (JOBS, PODS):
            self.health.heard((kind, namespace))


def operator_with(watched, stalled_seconds=0, standing_by=False, leads=True):
    kube = SimpleNamespace(connection=SimpleNamespace(warm_up=None))
    lease = SimpleNamespace(check=None, key=Key("system", "rondo"), standing_by=standing_by)
    operator = _Operator(Settings(), kube, lease, Fence(kube, kube, lease, None))
    operator._watches, operator._queue = watched, SimpleNamespace(stalled_seconds=stalled_seconds)
    if leads:
        operator._has_lease.set()
    return operator


def verdicts(operator):
    return operator.why_unready(), operator.why_dead()


def test_a_standby_is_ready_while_it_is_warm_and_can_use_the_lease_and_alive_in_any_case():
    watched = Watched(None)
    watched.health.fall_behind()
    standby = operator_with(watched, standing_by=True, leads=False)
    assert verdicts(standby) == ("still listing", None)
    watched.hear(None)
    assert verdicts(standby) == (None, None)
    assert verdicts(operator_with(watched, leads=False)) == ("cannot read the Lease", None)
    watched.now = 1000
    assert verdicts(standby) == ("the watch of jobs in all namespaces has been down for 1000 s", None)


def test_a_namespace_is_served_only_once_it_has_caught_up_and_one_that_refuses_holds_up_no_other():
    watched = Watched("a", "b")
    health = watched.health
    health.fall_behind()
    for namespace in "ab":
        watched.hear(namespace)
    for scope in ((JOBS, "a"), (PODS, "a"), (JOBS, "b")):
        health.caught_up(scope)
    assert not health.is_current.is_set()
    health.refused((PODS, "b"))
    assert health.is_current.is_set()
    watched.hear("b")
    assert (health.serves("a"), health.serves("b")) == (True, False)
    health.caught_up((PODS, "b"))
    assert health.serves("b")


def test_a_leader_serves_and_is_ready_once_every_kind_is_listed():
    watched = Watched(None)
    watched.health.heard((JOBS, None))
    assert (watched.health.serves("any"), *verdicts(operator_with(watched))) == (False, "still listing", None)
    watched.health.heard((PODS, None))
    assert (watched.health.serves("any"), *verdicts(operator_with(watched))) == (True, None, None)


@pytest.mark.parametrize(("seconds", "failing"), [(70, 0), (80, 1), (301, 2)])
def test_a_silent_watch_or_a_stuck_queue_fails_readiness_and_then_liveness(seconds, failing):
    def expected(problem):
        return (*[problem] * failing, *[None] * (2 - failing))

    watched = Watched("a")
    watched.hear("a")
    assert verdicts(operator_with(watched, seconds)) == expected(f"the work queue has not moved for {seconds} s")
    watched.now = seconds
    watched.health.heard((JOBS, "a"))
    assert verdicts(operator_with(watched)) == expected(f"the watch of pods in a has been down for {seconds} s")


def test_a_listing_that_moves_on_is_alive_however_long_it_takes():
    watched = Watched(None)
    watched.now = 1000
    watched.health.watching((JOBS, None))
    watched.health.listing((PODS, None))
    assert verdicts(operator_with(watched)) == ("still listing", None)
    watched.now = 1301
    watched.health.watching((JOBS, None))
    assert operator_with(watched).why_dead() == "the watch of pods in all namespaces has been down for 301 s"


@pytest.mark.parametrize(("lasted", "down"), [(1, 21), (15, 0)])
def test_a_watch_that_breaks_at_once_does_not_end_an_outage(lasted, down):
    watched = Watched(None)
    watched.now = 20
    for kind in (JOBS, PODS):
        watched.health.watching((kind, None))
    watched.now += lasted
    watched.health.broken((JOBS, None))
    assert watched.health.blindness()[0] == down


def test_a_refusing_namespace_is_set_aside_until_all_of_it_is_listed():
    watched = Watched("a", "b")
    health = watched.health
    health.refused((JOBS, "b"))
    assert not health.listed.is_set()
    watched.now = 1000
    watched.hear("a")
    assert verdicts(operator_with(watched)) == (None, None)
    assert (health.serves("a"), health.serves("b"), health.refusing_namespaces) == (True, False, 1)
    health.heard((JOBS, "b"))
    assert not health.serves("b")
    health.heard((PODS, "b"))
    assert (health.serves("b"), health.refusing_namespaces) == (True, 0)


def test_an_operator_that_is_refused_everywhere_is_unwell():
    watched = Watched(None)
    watched.health.refused((JOBS, None))
    assert not watched.health.listed.is_set()
    watched.hear(None)
    watched.health.refused((JOBS, None))
    watched.now = 301
    assert not watched.health.serves("any")
    assert all(verdicts(operator_with(watched)))
