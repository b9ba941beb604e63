import pytest

from rondo.api.pipeline import job_name
from rondo.manifests.validate import validate
from tests.unit.kinds.pipeline.support import task
from tests.unit.manifests.builders import job, manifest, parsed

MODE = [{"name": "MODE", "default": "quick", "allowed": ["quick", "full"]}]
RENT, WORK = task("rent"), task("work", "rent")


def sales(*tasks, **spec):
    return job("sales", tasks=list(tasks or [RENT]), **spec) | {"kind": "Pipeline"}


def run(name="ticket", **spec):
    return manifest("Run", name, {"pipeline": "sales", **spec})


def with_mode(**values):
    return sales(RENT, WORK | {"parameters": MODE}), run(parameters=values)


def teardown(*after, **fields):
    return task("free", *after, **{"teardownOf": "rent", **fields})


ERRORS = [
    ([sales(), run(pipeline="sale")], "spec.pipeline", "did you mean sales?"),
    ([job("sales"), run()], "spec.pipeline", "start it with rondo run-now"),
    (with_mode(MOOD="full"), "spec.parameters", "did you mean MODE?"),
    (with_mode(MODE="all"), "spec.parameters", "task work: "),
    ([sales(), run("r" * 64)], "metadata.name", "at most 63"),
    ([sales(maxActiveRuns=0)], "spec.maxActiveRuns", "at least 1"),
    ([sales(runTimeoutSeconds="1h")], "spec.runTimeoutSeconds", "whole number"),
    ([sales(concurrencyPolicy="Replace")], "spec.concurrencyPolicy", "Queue, Forbid"),
    ([sales(concurrencyPolicy="Forbid", dependsOnPrevious=True)], "spec.dependsOnPrevious", "concurrencyPolicy: Queue"),
    ([sales(RENT | {"runTimeoutSeconds": 5})], "spec.tasks[rent].runTimeoutSeconds", "set it on the Pipeline"),
    ([sales(RENT, WORK | {"onSkip": "join"})], "spec.tasks[work].onSkip", "Skip, Join, Continue"),
    ([sales(RENT, teardown(teardownOf="rant"))], "spec.tasks[free].teardownOf", "did you mean rent?"),
    ([sales(RENT, teardown(onFailure="Continue"))], "spec.tasks[free]", "remove its onFailure"),
    ([sales(RENT, teardown(startingDeadlineSeconds=9))], "spec.tasks[free].startingDeadlineSeconds", "remove it"),
]
WARNINGS = [
    ([sales(RENT, WORK, teardown())], "spec.tasks[free].after", "add work"),
    ([sales(RENT, WORK | {"startingDeadlineSeconds": 9})], "spec.tasks[work].startingDeadlineSeconds", "the Pipeline"),
    ([sales(RENT | {"onSkip": "Join"})], "spec.tasks[rent].onSkip", "there are none"),
    ([sales(schedule=None, concurrencyPolicy="Forbid")], "spec.concurrencyPolicy", "only to scheduled runs"),
]


@pytest.mark.parametrize(("bodies", "field", "words"), ERRORS + WARNINGS)
def test_a_mistake_names_the_task_the_field_and_the_cure(bodies, field, words):
    report = validate(parsed(*bodies))
    (line,) = map(str, report.problems)
    assert f": {field}: " in line
    assert words in line
    assert len(report.errors) == ((bodies, field, words) in ERRORS)


@pytest.mark.parametrize(
    "bodies",
    [
        with_mode(MODE="full")[::-1],
        [sales(), run() | {"metadata": {"generateName": "ci-"}}],
        [sales(RENT, WORK, teardown("work"), task("report", "free", "rent"), startingDeadlineSeconds=60)],
    ],
)
def test_what_is_sound_gets_no_remark(bodies):
    assert validate(parsed(*bodies)).problems == []


def test_a_run_may_come_without_its_pipeline_in_partial_input():
    assert validate(parsed(run()), partial=True).problems == []


def test_a_dependency_on_a_long_name_is_told_the_shortened_one():
    long, upstream = "t" * 60, [{"name": f"sales-{'t' * 60}"}]
    for bodies in [sales(task(long), task("b", dependsOn=upstream))], [job(dependsOn=upstream), sales(task(long))]:
        _, hint = validate(parsed(*bodies)).problems
        assert hint.flaw.message.endswith(f"in dependsOn, write {job_name('sales', long)}")
