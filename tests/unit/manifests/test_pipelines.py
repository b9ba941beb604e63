import json

import pytest

from rondo.manifests.read import parse_manifests
from rondo.manifests.validate import validate
from tests.unit.kinds.pipeline.support import TEMPLATE, manifest, task

PLAIN = {
    "apiVersion": "rondo.dev/v1alpha1",
    "kind": "ScheduledJob",
    "spec": {"schedule": "@daily", "jobTemplate": TEMPLATE},
}
POD = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "etl", "env": [{"name": "A", "value": "1"}]}]}
VALID = {"spec": {"template": {"spec": POD}}}


def judged(*bodies, **options):
    return validate(parse_manifests("\n---\n".join(map(json.dumps, bodies)).encode(), "f.yaml"), **options)


def pipeline(*tasks, **spec):
    return manifest(*tasks, **{"jobTemplate": VALID} | spec)


def plain(name, **spec):
    return PLAIN | {"metadata": {"name": name}, "spec": PLAIN["spec"] | {"jobTemplate": VALID} | spec}


@pytest.mark.parametrize("schedules_only", [False, True])
def test_a_pipeline_s_jobs_are_seen_beside_the_others(schedules_only):
    tasks = task("a", dependsOn=[{"name": "up"}]), task("ok", "a", external=True)
    report = judged(
        plain("up"), pipeline(*tasks), plain("down", dependsOn=[{"name": "p-ok"}]), schedules_only=schedules_only
    )
    assert ([str(one) for one in report.problems], report.checked) == ([], 3)
    assert sorted(key.name for key in report.jobs) == ["down", "p-a", "p-ok", "up"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            pipeline(task("extract"), task("b", "extrct")),
            "spec.tasks[b].after[0]: there is no task 'extrct': did you mean extract?",
        ),
        (
            pipeline(task("a"), task("b", "a", dependsOn=[{"name": "gone"}])),
            "spec.tasks[b].dependsOn[0].name: no ScheduledJob",
        ),
        (pipeline(task("a"), task("b", env=[{"name": "B", "value": 2}])), "spec.tasks[b].env[0].value: must be text"),
        (
            pipeline(task("a"), task("b"), jobTemplate=VALID | {"metdata": {}}),
            "spec.jobTemplate.metdata: unknown field",
        ),
        (pipeline(task("a"), task("b"), schedule="61 * * * *"), "spec.schedule: "),
        (pipeline(task("a"), task("b", schedule="@daily")), "spec.tasks[b].schedule: unknown field"),
        (pipeline(task("a", external=True, args=["x"])), "spec.tasks[a]: an external task runs no pod"),
        (pipeline(task("a"), catchUp=True), "spec: catchUp needs a startAt"),
        (pipeline(*(task(f"t{number}") for number in range(201))), "spec.tasks: has 201 items, and the limit is 200"),
    ],
)
def test_a_mistake_is_reported_once_where_it_was_written(body, words):
    (problem,) = judged(body).problems
    assert str(problem).startswith(f"f.yaml:1: Pipeline default/p: {words}")


def test_a_task_s_name_that_a_job_has_is_reported():
    (problem,) = judged(plain("p-a"), pipeline(task("a"))).problems
    assert "Pipeline default/p: spec.tasks[a].name: defined differently at f.yaml:1" in str(problem)
