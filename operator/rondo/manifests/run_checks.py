"""What would keep jobs from running as written, among manifests that are each sound by themselves."""

from collections.abc import Collection, Iterator, Mapping

from rondo.api.names import Key
from rondo.api.pipeline import job_name
from rondo.api.scheduledjob import ScheduledJob
from rondo.errors import Flaw, did_you_mean
from rondo.kinds.pipeline.expansion import first_container
from rondo.kinds.scheduledjob.dependencies.upstreams import upstream_key
from rondo.kinds.scheduledjob.spec_checks import spec_problem

_FOR_PODS = {"retry": "retry", "skip_exit_code": "skipExitCode", "pool": "pool", "parameters": "parameters"}


def job_flaws(key: Key, jobs: Mapping[Key, ScheduledJob]) -> Iterator[Flaw]:
    spec = jobs[key].spec
    if finding := spec_problem(spec):
        yield Flaw(finding.field, finding.cause)
    for index, dependency in enumerate(spec.depends_on):
        theirs = upstream_key(key, dependency)
        if theirs in jobs and jobs[theirs].spec.schedule is None:
            message = f"{theirs} has no planned times to wait for: give it a schedule, or remove the dependency"
            yield Flaw(f"spec.dependsOn[{index}].name", message)
    if spec.external and not spec.task:  # a task inherits these
        for name in (alias for field, alias in _FOR_PODS.items() if getattr(spec, field)):
            yield Flaw(f"spec.{name}", "an external job runs no pod, so this has no effect: remove it", warning=True)
    yield from _history_flaws(key, jobs)
    variables = (first_container(spec.job_template) or {}).get("env")
    for index, variable in enumerate(variables if isinstance(variables, list) else ()):
        if isinstance(variable, dict) and any(each.name == variable.get("name") for each in spec.parameters):
            message = f"{variable['name']} is also a parameter, whose value replaces this one: rename or remove either"
            yield Flaw(f"spec.jobTemplate.spec.template.spec.containers[0].env[{index}].name", message, warning=True)
    if spec.starting_deadline_seconds is not None and spec.task and spec.task.after and not spec.task.teardown_of:
        message = (
            "it counts from the planned time, so a task is skipped if the tasks before it take longer than this: "
            "to limit only the start of a run, set it on the Pipeline"
        )
        yield Flaw("spec.startingDeadlineSeconds", message, warning=True)


def _history_flaws(key: Key, jobs: Mapping[Key, ScheduledJob]) -> Iterator[Flaw]:
    """Only warnings for another job, since the field is ignored once the history has been copied."""
    spec, field = jobs[key].spec, "spec.historyFrom"
    if not (name := spec.history_from):
        return
    source = jobs.get(key._replace(name=name))
    sibling = jobs.get(key._replace(name=job_name(spec.task.pipeline, name))) if spec.task else None
    if name == key.name:
        yield Flaw(field, "it names this job itself: name the job that this one replaces, or remove the field")
    elif sibling and sibling is not jobs[key] and sibling.spec.task:
        yield Flaw(field, f"{name} is still a task of this Pipeline: remove that task, or historyFrom", warning=True)
    elif source and not source.spec.suspend:
        message = f"{name} is not suspended, and this job starts nothing until it is: give it suspend: true"
        yield Flaw(field, message, warning=True)


def pool_flaws(job: ScheduledJob, pools: Collection[Key]) -> Iterator[Flaw]:
    if job.spec.pool and (wanted := Key(job.metadata.namespace, job.spec.pool)) not in pools:
        near = did_you_mean(wanted.name, (each.name for each in pools if each.namespace == wanted.namespace))
        yield Flaw("spec.pool", f"no Pool {wanted} in the input: {near or 'add its file with -f, or fix the name'}")
