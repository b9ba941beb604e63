"""The faults. Each returns the evidence that it took effect, or None, and then it does not count."""

import signal
import time
from contextlib import contextmanager, suppress

from tests.chaos.checker import Violation
from tests.chaos.late_creates import LateCreates, source_job_in
from tests.chaos.workload import DECOY, STREAM
from tests.cluster import ApiError
from tests.e2e.support import eventually
from tests.e2e.support.instances import first

_WATCHED = (
    *("scheduledjobs", "continuousjobs", "backfills", "pipelines", "calendars", "pools", "notifiers"),
    *("runs", "jobs", "pods"),
)
_BUSY = ("scheduledjobs", "pipelines", "runs", "jobs", "pods")
_WRITES = (
    *(("POST", "jobs"), ("PUT", "scheduledjobs")) * 2,  # the writes on which "exactly once" rests come up most
    *(("POST", "pods"), ("PUT", "continuousjobs")),
    *(("PATCH", "scheduledjobs"), ("PUT", "pipelines")),
    *(("POST", "runs"), ("PUT", "runs"), ("PATCH", "pods"), ("POST", "backfills")),
)
_SECONDS_FOR_A_RARE_WRITE = 3
_PATIENCE = 30
_RECOVERY = 180


class Faults:
    """`release` lets new work in. Each fault calls it once, at the moment when that does the most harm."""

    def __init__(self, kube, proxy, replicas, workload, player, release):
        self._kube, self._proxy, self._replicas, self._workload = kube, proxy, replicas, workload
        self._player, self._release = player, release
        self.violations = []
        self.late_creates = LateCreates(kube, proxy, replicas, workload, player, self._watches)

    def create_late_with_fence(self, random):
        return self.late_creates.strike(is_fenced=True)

    def create_late_without_fence(self, random):
        return self.late_creates.strike(is_fenced=False)

    def kill_leader(self, random):
        victim, call = self._strike_after_a_write(random, lambda replica: replica.kill())
        if victim:
            eventually(lambda: self._replicas.leader(other_than=victim), timeout=_RECOVERY)
        return victim and victim.process.wait() == -signal.SIGKILL and f"between {call} and its reply"

    def freeze_leader(self, random):
        victim, call = self._strike_after_a_write(random, lambda replica: replica.process.send_signal(signal.SIGSTOP))
        if not victim:
            return None
        try:
            eventually(lambda: self._replicas.leader(other_than=victim), timeout=_RECOVERY)
            time.sleep(random.uniform(0, 3))
            was_frozen = victim.is_alive
        finally:
            victim.process.send_signal(signal.SIGCONT)
        eventually(lambda: not victim.is_alive, timeout=_RECOVERY)
        return was_frozen and f"between {call} and its reply, until another led"

    def restart_api_server(self, random):
        with self._player.api_stays_up:
            self._strike_after_a_write(random, lambda replica: None)
            before = self._proxy.seen["unreachable"]
            self._kube.cluster.restart_api_server()
        broken = self._proxy.seen["unreachable"] - before
        # Kubernetes' own controllers take a while to come back, and until then the next fault would meet no work.
        unfinished = eventually(lambda: [self._unfinished_jobs()], timeout=_RECOVERY)[0]
        _wait(lambda: not unfinished or unfinished - self._unfinished_jobs())
        return broken and f"{broken} calls and watches broke"

    def stall_watch(self, random):
        return self._stall(random.choice(_BUSY), random.uniform(2, 6))

    def silence_watch(self, random):
        """A stall that never ends: the operator must give the watch up by itself."""
        return self._stall(random.choice(_BUSY), None)

    def stall_standby(self, random):
        """It sees an instance become due, and nothing more until it has taken over. By then that Job has gone."""
        watches = eventually(
            lambda: (one := self._replicas.standby()) and self._watches(*_WATCHED, of=one), timeout=_RECOVERY
        )
        standby = self._replicas.named(watches[0].client)
        stalls_new_ones, creates = random.random() < 0.5, []

        def stall_at_a_create(call):
            if job := source_job_in(call):
                creates.append((call.client, job["metadata"]["name"]))
            if job and len(creates) == 1:
                self._proxy.stalled = {standby.token} if stalls_new_ones else set()
                for watch in watches:
                    watch.is_held = True

        def has_run_and_gone():
            """A Job that starts in two steps can also go before it has had a pod, and must then be created again."""
            return creates and self._workload.has_had_a_pod(name := creates[0][1]) and not self._kube.find("job", name)

        try:
            with self._hook("hold_up", stall_at_a_create):
                self._workload.release_a_source()
                if not _wait(has_run_and_gone):
                    return None
                if standby.has_led or not (leader := self._replicas.leader()):
                    return None
                leader.stop()
                has_led = _wait(lambda: standby.has_led)
                time.sleep(random.uniform(1, 2))
        finally:
            self._proxy.stalled = set()
            for watch in watches:
                watch.is_held = False
        eventually(lambda: self._replicas.leader(other_than=leader), timeout=_RECOVERY)
        # It might delete that Job again before a pod could tell.
        if (standby.token, name := creates[0][1]) in creates:
            self.violations.append(
                Violation("stale", f"a standby took over, and created the finished Job {name} again")
            )
        behind = sum(watch.held_events for watch in watches)
        return has_led and behind and f"on {behind} watches{' and all new ones' * stalls_new_ones}, until it led"

    def answer_429(self, random):
        return self._refuse(429, random.randint(3, 8))

    def answer_500(self, random):
        for watch in self._watches(random.choice(_WATCHED)) or ():
            self._proxy.fail(watch)
        return self._refuse(500, random.randint(3, 8))

    def drop_reply(self, random):
        victim, call = self._strike_after_a_write(random, lambda replica: True)
        return victim and f"to {call}, which had been made"

    def force_410(self, random):
        self._workload.add_decoy()
        # Once at rest, it has no status to write, by which the operator would notice that it is gone.
        eventually(lambda: first(self._kube, DECOY, "unstarted")[1], equals="UpstreamMissing", timeout=_RECOVERY)
        watches = eventually(lambda: self._watches(*_WATCHED), timeout=_RECOVERY)
        before = self._proxy.seen.copy()
        for watch in watches:
            watch.is_held = True
        deleted = self._delete_things()
        random.shuffle(watches)
        for watch in watches:
            self._proxy.expire(watch)

        def expired():
            return [plural for plural in _WATCHED if self._proxy.seen[410, plural] > before[410, plural]]

        # Until its first restart, the server can replay Jobs and pods from the very beginning, and does so instead.
        _wait(lambda: "scheduledjobs" in expired())
        # The decoy must have been seen to be gone before anything would set it off.
        eventually(lambda: self._watches(*_WATCHED), timeout=_RECOVERY)
        self._workload.spring_decoy()
        self._release()
        return "scheduledjobs" in expired() and f"on {len(expired())} watches, with {deleted} objects deleted unseen"

    def evict_pod(self, random):
        """Half of the time, its leader dies at that moment."""
        pod = self._workload.add_victim()
        leader = eventually(self._replicas.leader, timeout=_RECOVERY)
        if is_unseen := random.random() < 0.5:
            leader.kill()
        self._kube.evict(pod)
        self._release()
        eventually(lambda: not self._kube.find("pods", pod), timeout=_RECOVERY)
        if is_unseen:
            eventually(lambda: self._replicas.leader(other_than=leader), timeout=_RECOVERY)
        return f"{pod}, with {'no' if is_unseen else 'a'} leader to see it"

    def _unfinished_jobs(self):
        return {
            job["metadata"]["uid"]
            for job in self._kube.list("jobs")
            if not any(one["type"] in ("Complete", "Failed") for one in job["status"].get("conditions", ()))
        }

    def _delete_things(self):
        doomed = [("sj", DECOY)]
        doomed += [("pods", pod["metadata"]["name"]) for pod in self._kube.pods(STREAM)]
        # Only Jobs whose outcome is on record: any other would rightly count as lost.
        doomed += [("jobs", one["job"]) for one in self._kube.status("sj", "clean").get("recent", [])[:2]]
        deleted = 0
        for kind, name in doomed:
            try:
                self._kube.delete(kind, name)
                deleted += 1
            except ApiError as error:
                if error.status != 404:
                    raise
        return deleted

    def _strike_after_a_write(self, random, strike):
        """The worst moment for a writer: its write is made, and it does not know. A true `strike` drops the reply."""
        wanted, struck, until = [random.choice(_WRITES)], [], time.monotonic() + _SECONDS_FOR_A_RARE_WRITE

        def watch_for_it(call):
            if struck or (call.method, call.plural) not in (wanted if time.monotonic() < until else _WRITES):
                return False
            struck.append((self._replicas.named(call.client), f"{call.method} {call.plural}"))
            return strike(struck[0][0])

        self._hooked("after_write", watch_for_it, until=lambda: struck)
        return struck[0] if struck else (None, None)

    def _refuse(self, status, count):
        refused = []

        def refuse(call):
            if len(refused) >= count:
                return None
            if call.plural == "leases":
                # Only as long as the other calls fare no better.
                return status if refused else None
            refused.append(call)
            return status

        self._hooked("refuse", refuse, until=lambda: len(refused) >= count)
        return refused and f"to {len(refused)} calls"

    def _stall(self, plural, seconds):
        (watch,) = eventually(lambda: self._watches(plural), timeout=_RECOVERY)
        watch.is_held = True
        self._release()
        _wait(lambda: watch.held_events or watch not in self._proxy.watches)
        began = time.monotonic()
        if seconds is None:
            eventually(lambda: watch not in self._proxy.watches, timeout=_RECOVERY)
        else:
            time.sleep(seconds)
        watch.is_held = False
        return watch.held_events and f"of {plural}, with events held back for {time.monotonic() - began:.0f} s"

    def _watches(self, *plurals, of=None):
        """A replica's current watches of these kinds, if it has them all. By default, the leader's."""
        replica = of or self._replicas.leader()
        mine = [watch for watch in list(self._proxy.watches) if replica and watch.client == replica.token]
        found = {one.plural: one for one in mine if one.plural in plurals and not (one.is_cut or one.has_failed)}
        return list(found.values()) if len(found) == len(plurals) else None

    def _hooked(self, name, hook, until):
        with self._hook(name, hook):
            self._release()
            _wait(until)

    @contextmanager
    def _hook(self, name, hook):
        harmless = getattr(self._proxy, name)
        setattr(self._proxy, name, hook)
        try:
            yield
        finally:
            setattr(self._proxy, name, harmless)


def _wait(condition):
    """Whether it came to hold."""
    with suppress(AssertionError):
        return bool(eventually(condition, timeout=_PATIENCE))
    return False
