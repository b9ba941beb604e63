"""Plays the stories as users would, beside the faults, so that a repair or an eviction can meet any of them."""

import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from rondo.api.run import run_name
from tests.chaos import story_manifests as manifests
from tests.chaos.checker import Violation
from tests.chaos.pods import HOUR, manifest
from tests.chaos.replicas import RONDO
from tests.chaos.stories import MANUAL, MOST_RUNS, PIPELINE, PLOTS, RELAY, RERUN
from tests.chaos.story_checker import Entry
from tests.chaos.workload import START
from tests.cluster import ApiError
from tests.e2e.support import backfill, rfc3339

_QUIET_SECONDS = 120


class StoryPlayer:
    """It keeps one story more open than may run, for as long as `keep_up` lets it begin new ones."""

    def __init__(self, kube, volume, journal):
        self._kube, self._volume, self._journal = kube, volume, journal
        self.stories = {}
        """By run: its acts."""
        self.violations = []
        self.api_stays_up = threading.Lock()
        """A command that is cut off may or may not have asked for its repair."""
        self._abandoned = threading.Event()
        self._players, self._playing = ThreadPoolExecutor(MOST_RUNS + 1), []
        self._end = self._relay_end = START
        self._are_faults_over = False

    def __enter__(self):
        self._volume.write(manifests.LOG)
        self._kube.apply(manifests.child(self._volume))
        return self

    def __exit__(self, *_):
        self._abandoned.set()
        self._players.shutdown(cancel_futures=True)

    def keep_up(self, stories, pods):
        """Begins up to so many stories in all, and waits until so many of their pods have started."""
        self._allow(stories)
        while sum(each.what == "start" for each in self.entries()) < pods and not self._is_quiet():
            time.sleep(1)
            self._allow(stories)

    def _allow(self, total):
        while len(self._playing) < total and sum(not each.done() for each in self._playing) <= MOST_RUNS:
            number = len(self._playing)
            acts = PLOTS[number % len(PLOTS)]
            # A manual run has the planned time of a scheduled one, whose values it must not get.
            self._end += 0 if acts[0].ask == MANUAL else HOUR
            who = f"manual-{number}" if acts[0].ask == MANUAL else "planned"
            self._playing.append(self._begin(acts, who, self._end - HOUR, number // len(PLOTS)))

    def finish(self):
        self._are_faults_over = True
        for each in self._playing:
            each.result()

    def relay(self):
        """Has the operator create a planned Run, and then a child Run."""
        run = f"{manifests.RELAY_PIPELINE}@{rfc3339(self._relay_end)}"
        self._order(run, RELAY, 0)
        self._note("ask", run)
        self._relay_end += HOUR
        self._kube.apply(manifests.relay(START, self._relay_end))

    def entries(self, run=""):
        return [Entry.parse(line) for line in self._volume.lines(manifests.LOG) if run in line]

    def _begin(self, acts, who, planned, turn):
        run, when = f"{who}@{rfc3339(planned)}", rfc3339(planned)
        self._order(run, acts, turn)
        self._note("ask", run)
        if acts[0].ask == MANUAL:
            self._kube.create(manifest("Run", who, pipeline=PIPELINE, plannedTime=when, parameters={"WHO": who}))
            return self._players.submit(self._play, run, planned, who, (f"run/{who}",))
        self._kube.apply(*manifests.scheduled(self._volume, START, self._end))
        name = run_name(PIPELINE, planned)
        return self._players.submit(self._play, run, planned, name, (f"pipeline/{PIPELINE}", when))

    def _play(self, run, planned, name, target):
        wanted = 0
        for act in self.stories[run]:
            repair = None
            if wanted:
                with self.api_stays_up:
                    self._note("ask", run)
                    repair = self._rerun(target) if act.ask == RERUN else self._backfill(act.root, planned)
            wanted += sum(map(len, act.endings.values()))
            if not self._follow(run, name, repair, act.outcome, wanted):
                return

    def _order(self, run, acts, turn):
        """An evicted pod exits with 0 and with an error by turns."""
        self.stories[run] = acts
        numbers, orders, evictions = Counter(), [], count(turn)
        for act in acts:
            for work, ending in ((work, ending) for work, endings in act.endings.items() for ending in endings):
                numbers[work] += 1
                code = next(evictions) % 2 * 143 if ending == "evicted" else 3 * (ending == "fail")
                orders.append(f"{work} {numbers[work]} {ending} {code} {act.mode}\n")
        self._volume.write(f"orders-{run}", "".join(orders))

    def _backfill(self, task, planned):
        name, span = f"again-{planned}", (rfc3339(planned), rfc3339(planned + 1))
        self._kube.create(backfill(name, f"{PIPELINE}-{task}", *span, downstream=True, reprocess="All"))
        return name

    def _rerun(self, target):
        flags = ("--reprocess=Failed", "--request-timeout=3m", f"--namespace={self._kube.namespace}")
        command = (*RONDO, "rerun", *target, *flags, f"--kubeconfig={self._kube.cluster.kubeconfig}")
        done = subprocess.run(command, env=self._kube.cluster.environment, capture_output=True, text=True, check=False)
        if done.returncode:
            self.violations.append(Violation("repair", f"rerun {' '.join(target)} failed: {done.stdout}{done.stderr}"))

    def _follow(self, run, name, repair, outcome, wanted):
        """Evicts the pods that wait for it, and notes what the Run says. False if the act never ends."""
        said = next((each.work for each in reversed(self.entries(run)) if each.what == "said"), None)
        victims = {tuple(order.split()[:2]) for order in self._volume.lines(f"orders-{run}") if " evicted " in order}
        while not self._abandoned.wait(1):
            with suppress(ApiError):
                entries = self.entries(run)
                ended = [each for each in entries if each.has_ended]
                for each in (each for each in entries if each.what == "start"):
                    if (each.work, each.number) in victims and all(each.pod != one.pod for one in ended):
                        self._kube.evict(each.pod)
                        victims.remove((each.work, each.number))
                if (phase := self._kube.status("run", name).get("phase")) and phase != said:
                    self._note("said", run, said := phase)
                is_over = len(ended) >= wanted and phase == outcome
                if is_over and (not repair or self._kube.status("backfill", repair).get("phase") == "Complete"):
                    self._note("over", run)
                    return True
            if self._are_faults_over and self._is_quiet():
                break
        return False

    def _is_quiet(self):
        return time.time() - self._log.stat().st_mtime > _QUIET_SECONDS

    @property
    def _log(self):
        return self._volume.path / manifests.LOG

    def _note(self, *words):
        with self._log.open("a") as log:
            log.write(" ".join(words) + "\n")
        self._journal(" ".join(words))
