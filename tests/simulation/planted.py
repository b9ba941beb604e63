"""One bug for each invariant, to show that the oracle can see it broken. Each is a wrapper around the real code."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from rondo.api.conditions import Finding
from rondo.continuous.transitions import Machine
from rondo.controllers import continuousjob, scheduledjob
from rondo.history.outcomes import Outcome
from rondo.scheduled import concurrency, decide, live, requests, tracking, verdicts
from rondo.scheduled.children import Child
from rondo.scheduled.draft import Draft
from rondo.scheduled.graph import DependencyGraph
from rondo.scheduled.ledger import Ledger
from rondo.scheduled.snapshot import Topic
from tests.simulation.world import simulate

BUGS = {}


class Bug(NamedTuple):
    invariant: str
    seed: int  # one that meets it early; the search goes on from there
    owner: object
    attribute: str
    wrapper: Callable
    fixed: dict  # choices that bring it out sooner

    def simulate(self, seed, ticks):
        real = getattr(self.owner, self.attribute)
        with patch.object(self.owner, self.attribute, lambda *given, **named: self.wrapper(real, *given, **named)):
            return simulate(seed, ticks, **self.fixed)


def breaks(invariant, owner, attribute, seed, **fixed):
    def register(wrapper):
        BUGS[wrapper.__name__] = Bug(invariant, seed, owner, attribute, wrapper, fixed)

    return register


@breaks("lost", DependencyGraph, "dependents", seed=0)
def an_upstream_wakes_no_dependent(real, graph, key):
    return ()


@breaks("outcome", tracking, "_follow", seed=0)
def a_failed_job_counts_as_succeeded(real, draft, run, child):
    if child and child.finished:
        ending = {"conditions": [{"type": "Complete", "status": "True"}]}
        child = Child(child.run, child.trigger, child.body | {"status": ending})
    real(draft, run, child)


@breaks("outcome", Draft, "ask", seed=0, concurrency=("Replace",), lags=(300,))
def the_cache_is_trusted_about_jobs(real, draft, question):
    return None if question.topic == Topic.CHILDREN else real(draft, question)


@breaks("twice", tracking, "_is_unrecorded", seed=2)
def an_unrecorded_job_is_not_adopted(real, draft, child):
    return False


@breaks("early", scheduledjob, "decide", seed=0)
def the_clock_is_read_a_second_fast(real, snapshot, now):
    return real(snapshot, now + 1)


@breaks("dependencies", verdicts, "_weigh", seed=0)
def an_unfinished_upstream_is_not_waited_for(real, *given):
    wait = real(*given)
    return None if wait and wait.reason == "UpstreamUnfinished" else wait


@breaks("deadline", live, "_meet_deadline", seed=0)
def the_deadline_is_not_applied(real, draft, due):
    return due


@breaks("order", concurrency, "_oldest", seed=9, concurrency=("Queue",))
def the_newest_starts_first(real, contest, scheduled, limit):
    return real(contest, scheduled[::-1], limit)


@breaks("concurrency", live, "rule", seed=0, concurrency=("Replace",))
def pods_that_are_stopping_take_no_place(real, spec, contest):
    return real(spec, contest._replace(stopping=0))


@breaks("two pods", continuousjob, "decide", seed=0, has_stream=True, failure_rate=0.4)
def a_terminating_pod_is_taken_for_gone(real, snapshot, now):
    return real(replace(snapshot, pods=tuple(pod for pod in snapshot.pods if not pod.metadata.deletion_timestamp)), now)


@breaks("no pod", Machine, "wake_at", seed=0, has_stream=True, failure_rate=0.4)
def no_timer_ends_a_backoff(real, machine, when):
    pass


@breaks("stray", decide, "clean_up", seed=0)
def a_job_with_a_verdict_is_not_stopped(real, draft):
    draft.stops.clear()
    real(draft)


@breaks("counts", Ledger, "settle", seed=0, failure_rate=0.4)
def a_backfill_counts_failures_as_successes(real, ledger, times, outcome):
    real(ledger, times, Outcome.SUCCEEDED)


@breaks("size", requests, "echo", seed=1)
def a_run_now_value_is_echoed_whole(real, value):
    return value


@breaks("quiet", live, "_describe", seed=0)
def a_waiting_instance_is_polled_without_pause(real, draft, backlog, *rest):
    if backlog.waiting:
        draft.wake(draft.now)
    real(draft, backlog, *rest)


@breaks("exception", tracking, "_failure", seed=0, lags=(0.02, 40), failure_rate=0.4)
def a_failed_jobs_pod_is_expected_in_the_cache(real, draft, child):
    return Finding("Failed", draft.snapshot.children.pods_of(child.name)[-1].failure().message)
