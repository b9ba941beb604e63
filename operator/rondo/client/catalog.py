"""What a user can see of a cluster's Rondo objects. Bodies are parsed when first asked for, and again once changed."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import Self

from pydantic import ValidationError

from rondo.api.backfill import Backfill
from rondo.api.base import Json, Subject, parse_instant
from rondo.api.commands import kubectl
from rondo.api.conditions import Finding
from rondo.api.continuousjob import ContinuousJob
from rondo.api.dependency import Dependency
from rondo.api.names import Key
from rondo.api.pipeline import Pipeline, job_name
from rondo.api.reasons import Reason
from rondo.api.resources import (
    BACKFILLS,
    CONTINUOUS_JOBS,
    PIPELINES,
    RUNS,
    SCHEDULED_JOBS,
    Resource,
    controller_of,
    key_of,
)
from rondo.api.run import Run, RunId, child_run_name
from rondo.api.schema.crds import KINDS as ALL_KINDS
from rondo.client.children import CHILDREN, SeenChildren
from rondo.client.hidden_runs import runs_told_by
from rondo.client.job_view import JobView, as_begun
from rondo.client.leaders import Leader
from rondo.client.packing import Fleeting, unpacked
from rondo.errors import InputError
from rondo.history.record import RecordedTry
from rondo.kinds.backfill.membership import leaders_of, own_share
from rondo.kinds.scheduledjob.dependencies.graph import DependencyGraph, permits
from rondo.kinds.scheduledjob.dependencies.upstreams import Link, Links, links_of, upstream_key
from rondo.kinds.scheduledjob.reading import first_error
from rondo.kinds.scheduledjob.runs.parts import TaskFacts
from rondo.kinds.scheduledjob.runs.siblings import Siblings
from rondo.kinds.scheduledjob.state import first_history
from rondo.kube.api import EventType, WatchEvent
from rondo.manifests.read import Manifest
from rondo.manifests.validate import validate
from rondo.planning.dependency_order import JobOrder, order_jobs

KINDS = (SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS)
OTHER_KINDS = tuple(kind.resource for kind in ALL_KINDS.values() if kind.resource not in KINDS)

_LONG_AGO = parse_instant("1900-01-01T00:00:00Z")
# Nothing is looked up in these. They bound what all Catalogs together keep of parsed Runs, which take 20 kB each.
_SPARED_RUNS = deque[Subject](maxlen=3000)
_SPARED_SIBLINGS = deque[Siblings](maxlen=100)


class Catalog:
    def __init__(self) -> None:
        self.from_files = False
        """There is no cluster, so nothing has happened: every instance is only planned."""
        self.children = {kind: SeenChildren() for kind in CHILDREN}
        self.leaders: list[Leader] = []
        self.refusals: set[tuple[Resource, str | None]] = set()
        """The kinds that the user may not list, each with the namespace in which that was tried."""
        self.whole_pipelines: set[Key] = set()
        """Those whose jobs have all been read, although the rest of their namespace may not have been."""
        self.pipelines_in_files: Mapping[Key, Pipeline] = {}
        self.continuous_in_files: Collection[Key] = ()
        self.archived_tries: Mapping[Key, Sequence[RecordedTry]] = {}
        self._archived_runs: Mapping[Key, Sequence[Run]] = {}
        self._members: dict[tuple[Resource, Key], set[Key]] = {}  # the jobs and the Runs of each Pipeline
        self._siblings = Fleeting[tuple[Key, bool], Siblings](_SPARED_SIBLINGS)  # by whether its Runs were hidden
        self._bodies: dict[Resource, dict[Key, Json]] = {resource: {} for resource in (*KINDS, *OTHER_KINDS)}
        self._parsed: dict[tuple[Resource, Key], Subject] = {}
        self._parsed_runs = Fleeting[tuple[Resource, Key], Subject](_SPARED_RUNS)
        self._views: dict[Key, JobView] = {}
        self._graph = DependencyGraph()
        self._listed: set[str | None] = set()
        self._absent: set[Key] = set()

    def put(self, resource: Resource, body: Json) -> None:
        key = key_of(body)
        old, version = self.body(resource, key), body["metadata"].get("resourceVersion")
        if old and version and old["metadata"].get("resourceVersion") == version:
            return
        self._forget(resource, key)
        self._bodies[resource][key] = body
        if pipeline := _pipeline_in(resource, body):
            self._members.setdefault((resource, pipeline), set()).add(key)
            self._forget_siblings(pipeline)
        if resource == SCHEDULED_JOBS:
            self._views.pop(key, None)
            self._graph.update(key, _upstreams_in(body), body["spec"])

    def remove(self, resource: Resource, key: Key) -> None:
        """Also for an object that was asked for by name and does not exist."""
        self._forget(resource, key)
        self._bodies[resource].pop(key, None)
        if resource == SCHEDULED_JOBS:
            self._views.pop(key, None)
            self._graph.update(key, ())
            if self.is_hidden(key):
                self._absent.add(key)

    def _forget(self, resource: Resource, key: Key) -> None:
        (self._parsed_runs if resource == RUNS else self._parsed).pop((resource, key), None)
        if (old := self.body(resource, key)) and (pipeline := _pipeline_in(resource, old)):
            self._forget_siblings(pipeline)
            (members := self._members[resource, pipeline]).discard(key)
            if not members:
                del self._members[resource, pipeline]

    def _forget_siblings(self, pipeline: Key) -> None:
        for is_hidden in (False, True):
            self._siblings.pop((pipeline, is_hidden), None)

    def replace(self, resource: Resource, namespace: str | None, bodies: Iterable[Json]) -> None:
        """Take in the whole listing of a namespace, or of all if that is None."""
        if resource == SCHEDULED_JOBS:
            self._listed.add(namespace)
        gone = set(self.keys(resource, namespace))
        for body in bodies:
            self.put(resource, body)
            gone.discard(key_of(body))
        for key in gone:
            self.remove(resource, key)

    def conceal(self, resource: Resource, namespace: str | None) -> None:
        """What may no longer be read can no longer be kept current."""
        self.replace(resource, namespace, [])
        if resource == SCHEDULED_JOBS:
            self._listed.discard(namespace)

    def apply(self, resource: Resource, namespace: str | None, change: WatchEvent) -> None:
        if change.type == EventType.LISTED:
            self.replace(resource, namespace, change.items)
        elif change.type == EventType.DELETED:
            self.remove(resource, key_of(change.items[0]))
        elif change.type == EventType.CHANGED:
            self.put(resource, change.items[0])

    def is_refused(self, resource: Resource, namespace: str | None) -> bool:
        return (resource, None) in self.refusals or (resource, namespace) in self.refusals

    def keys(self, resource: Resource, namespace: str | None = None) -> list[Key]:
        return sorted(key for key in self._bodies[resource] if namespace in (None, key.namespace))

    def body(self, resource: Resource, key: Key) -> Json | None:
        """In a dashboard, that of a ScheduledJob or a Run is an outline: see packing.py."""
        return self._bodies[resource].get(key)

    def scheduled(self, key: Key) -> JobView | None:
        if key not in self._views and (body := self.body(SCHEDULED_JOBS, key)):
            self._views[key] = JobView.of(body)
        return self._views.get(key)

    def continuous(self, key: Key) -> ContinuousJob | None:
        """None too if it cannot be read."""
        found = self.body(CONTINUOUS_JOBS, key) and self.subject(CONTINUOUS_JOBS, key)
        return found if isinstance(found, ContinuousJob) else None

    def subject(self, resource: Resource, key: Key) -> Subject | Finding:
        """An object that exists, or why it cannot be read."""
        if resource == SCHEDULED_JOBS and (view := self.scheduled(key)):
            return view.job or view.fault or Finding(Reason.UNREADABLE)
        parsed = self._parsed_runs if resource == RUNS else self._parsed
        try:
            if (found := parsed.get((resource, key))) is None:
                model = ALL_KINDS[resource.kind].model
                found = parsed[resource, key] = model.model_validate(unpacked(self._bodies[resource][key]))
        except ValidationError as error:
            look = kubectl("Look at it", key.namespace, "get", resource.kind.lower(), key.name).plus("-o", "yaml")
            return Finding(Reason.UNREADABLE, f"it cannot be read ({first_error(error)})", command=look)
        return found

    def pipeline_of(self, job: Key) -> Key | None:
        """The Pipeline that owns a job, and puts back an edit of it."""
        body = self.body(SCHEDULED_JOBS, job)
        if body and self.from_files:
            name = body["spec"].get("task", {}).get("pipeline")
            return Key(job.namespace, name) if name else None
        owner = controller_of(body) if body else None
        return Key(job.namespace, owner["name"]) if owner and owner["kind"] == PIPELINES.kind else None

    def tasks(self, pipeline: Key) -> list[Key]:
        """The jobs of a Pipeline, by name."""
        jobs = self._members.get((SCHEDULED_JOBS, pipeline), ())
        return sorted(key for key in jobs if self.pipeline_of(key) == pipeline)

    def task_name(self, job: Key) -> str:
        """A long name has been shortened in its job's."""
        name: str = (self.body(SCHEDULED_JOBS, job) or {}).get("spec", {}).get("task", {}).get("name", job.name)
        return name

    def run(self, key: Key) -> Run | None:
        """None too if it cannot be read."""
        found = self.body(RUNS, key) and self.subject(RUNS, key)
        return found if isinstance(found, Run) else None

    def runs(self, pipeline: Key) -> list[Run]:
        """Oldest first. For a user who may not read Runs, the latest few as the Pipeline tells of them."""
        found = list(filter(None, map(self.run, self._members.get((RUNS, pipeline), ()))))
        if self.hides_runs(pipeline.namespace) and self.body(PIPELINES, pipeline):
            owner, known = self.subject(PIPELINES, pipeline), {run.metadata.name for run in found}
            views = filter(None, map(self.scheduled, self.tasks(pipeline)))
            told = runs_told_by(owner, [view.job for view in views if view.job]) if isinstance(owner, Pipeline) else []
            found += (run for run in told if run.metadata.name not in known)
        return sorted(found, key=lambda run: (run.planned, run.metadata.creation_timestamp or 0, run.metadata.name))

    def past_runs(self, pipeline: Key) -> list[Run]:
        """Oldest first, with those from the archive. They only tell of the past, so `runs` lacks them."""
        runs = {run.id: run for run in (*self._archived_runs.get(pipeline, ()), *self.runs(pipeline))}
        return sorted(runs.values(), key=lambda run: run.planned)

    def with_past(self, tries: Mapping[Key, Sequence[RecordedTry]], runs: Mapping[Key, Sequence[Run]]) -> Self:
        """The same objects, and what the archive has of some jobs and Pipelines."""
        wider = copy(self)
        wider.archived_tries, wider._archived_runs = tries, runs
        return wider

    def child_run(self, job: Key, planned: int, id_: RunId) -> Run | None:
        """The Run that a task with `run` has started in one run of its own Pipeline."""
        if not ((view := self.scheduled(job)) and view.job and view.job.spec.child_pipeline):
            return None
        return self.run(job._replace(name=child_run_name(view.job.metadata, planned, id_)))

    def with_run(self, run: Run) -> Self:
        """A copy in which a Run from the archive is as if it had been kept."""
        wider, members = copy(self), (RUNS, Key(run.metadata.namespace, run.spec.pipeline))
        wider._bodies = self._bodies | {RUNS: dict(self._bodies[RUNS])}
        wider._members = self._members | {members: set(self._members.get(members, ()))}
        wider._parsed_runs, wider._siblings = Fleeting(_SPARED_RUNS), Fleeting(_SPARED_SIBLINGS)
        wider.put(RUNS, run.to_json())
        wider._parsed_runs[RUNS, run.metadata.key] = run
        return wider

    def hides_runs(self, namespace: str) -> bool:
        return self.is_refused(RUNS, namespace)

    def siblings(self, pipeline: Key) -> Siblings:
        """A Pipeline's tasks and Runs, as far as they can be seen."""

        def task(name: str) -> TaskFacts | None:
            view = self.scheduled(pipeline._replace(name=job_name(pipeline.name, name)))
            facts = TaskFacts.of(view.job, view.history) if view and view.job else None
            return facts if facts and facts.rules.pipeline == pipeline.name else None

        is_hidden = self.hides_runs(pipeline.namespace)
        if (known := self._siblings.get((pipeline, is_hidden))) is None:
            runs: dict[RunId, Run] = {run.id: run for run in self.runs(pipeline)}
            open_runs = [run for run in runs.values() if not run.has_ended]
            known = self._siblings[pipeline, is_hidden] = Siblings(task, runs.get, open_runs)
        return known

    def seen_pipeline(self, job: Key) -> Key | None:
        """The Pipeline of a task, unless some of its other tasks may be out of sight."""
        pipeline = self.pipeline_of(job)
        is_listed = not self._listed.isdisjoint((None, job.namespace))
        return pipeline if is_listed or pipeline in self.whole_pipelines else None

    def is_continuous(self, key: Key) -> bool:
        """Whether a ContinuousJob bears this name, and no ScheduledJob does."""
        is_known = key in self._bodies[CONTINUOUS_JOBS] or key in self.continuous_in_files
        return is_known and key not in self._bodies[SCHEDULED_JOBS]

    def backfill(self, key: Key) -> Backfill | None:
        """None too if it cannot be read."""
        found = self.body(BACKFILLS, key) and self.subject(BACKFILLS, key)
        return found if isinstance(found, Backfill) else None

    def backfills(self, job: Key | None = None) -> list[Backfill]:
        bodies = self._bodies[BACKFILLS].items()
        keys = (key for key, body in bodies if job in (None, Key(key.namespace, body["spec"].get("scheduledJob"))))
        return [each for each in map(self.backfill, keys) if each and job in (None, each.job)]

    def parts(self, first: Backfill) -> list[Backfill]:
        """One for each share of a repair, in every namespace that has been read. A plain Backfill is its only share."""
        if not first.spec.is_repair:
            return [first]
        named = (each for each in self.backfills() if each.part_of == first.metadata.name)
        parts = [
            each
            for each in named
            if any(one.metadata.key == first.metadata.key for one in leaders_of(each, self.backfill))
        ]
        return [own_share(first), *parts] if first.status.own else parts

    def is_hidden(self, key: Key) -> bool:
        """Whether there is no telling if this ScheduledJob exists, as when the user may not read it."""
        known = key in self._bodies[SCHEDULED_JOBS] or key in self._absent
        return not (known or None in self._listed or key.namespace in self._listed)

    def upstreams(self, key: Key) -> list[Key]:
        body = self.body(SCHEDULED_JOBS, key)
        return _upstreams_in(body) if body else []

    def dependents(self, key: Key) -> list[Key]:
        return sorted(self._graph.dependents(key))

    def cycle(self, key: Key) -> frozenset[Key]:
        self._graph.refresh()
        return self._graph.cycle(key)

    def order(self, keys: Iterable[Key]) -> JobOrder:
        return order_jobs(
            {key: self.upstreams(key) for key in keys}, lambda key: self._bodies[SCHEDULED_JOBS][key]["spec"]
        )

    def links(self, key: Key) -> Links:
        """As the operator links a job, but for the upstreams that are hidden."""
        view = self.scheduled(key)
        if view is None or view.job is None or view.history is None:
            return Links(hold=view.fault if view else None)
        upstreams = {up: theirs.upstream for up in self.upstreams(key) if (theirs := self.scheduled(up))}
        continuous = [up for up in self.upstreams(key) if up.namespace == key.namespace and self.is_continuous(up)]
        stored_history = view.job.status.history or first_history(view.job, 0)
        hidden = list(filter(self.is_hidden, self.upstreams(key)))
        siblings = self.siblings(pipeline) if (pipeline := self.seen_pipeline(key)) else None
        return links_of(view.job, stored_history, upstreams, self.cycle(key), continuous, hidden, siblings)

    def link(self, key: Key, dependency: Dependency) -> Link | None:
        """One dependency by itself, if its upstream has planned times that the job may depend on."""
        theirs = self.scheduled(upstream_key(key, dependency))
        if theirs and theirs.job and theirs.history and permits(theirs.key, theirs.job.spec.allow_dependents_from, key):
            return Link(dependency, theirs.key, theirs.history)
        return None


def load_catalog(manifests: Iterable[Manifest], namespace: str) -> Catalog:
    """For drawing, so upstreams may be absent. Raises InputError, with a line for each mistake."""
    report = validate(manifests, namespace, partial=True, schedules_only=True)
    if report.errors:
        raise InputError("\n".join(map(str, report.errors)))
    if not report.jobs:
        raise InputError("the input has no ScheduledJob")
    catalog = Catalog()
    catalog.from_files, catalog.continuous_in_files = True, report.continuous
    catalog.pipelines_in_files = report.pipelines
    # Lifetimes are [startAt, endAt), open where not given.
    catalog.replace(SCHEDULED_JOBS, None, [as_begun(job, _LONG_AGO).to_json() for job in report.jobs.values()])
    catalog.replace(PIPELINES, None, [each.to_json() for each in report.pipelines.values()])
    return catalog


def _pipeline_in(resource: Resource, body: Json) -> Key | None:
    """The Pipeline that an object is, or says that it is a part of."""
    spec = body.get("spec", {})
    names = {
        PIPELINES: key_of(body).name,
        RUNS: spec.get("pipeline"),
        SCHEDULED_JOBS: spec.get("task", {}).get("pipeline"),
    }
    return key_of(body)._replace(name=name) if (name := names.get(resource)) else None


def _upstreams_in(body: Json) -> list[Key]:
    own = body["metadata"]["namespace"]
    named = (Key(each.get("namespace") or own, each["name"]) for each in body["spec"].get("dependsOn") or ())
    return list(dict.fromkeys(named))
