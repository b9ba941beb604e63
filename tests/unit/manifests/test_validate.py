import pytest
from hypothesis import given
from hypothesis import strategies as st

from rondo.api.names import Key
from rondo.api.schema.crds import KINDS, RULES, schema_of
from rondo.client.catalog import load_catalog
from rondo.errors import InputError
from rondo.manifests.validate import validate
from rondo.planning.dependency_order import upstream_first
from tests.unit.api.test_generate import nodes
from tests.unit.manifests.builders import ACCEPTED, CONTAINER, REFUSED, backfill, job, parsed, pod, stream
from tests.unit.planning.support import quick


def flaws(*bodies, **options):
    return [problem.flaw for problem in validate(parsed(*bodies), **options).problems]


def only(found, field, words, warning=False):
    assert [(flaw.field, flaw.warning) for flaw in found] == [(field, warning)]
    assert words in found[0].message


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepts(case):
    assert flaws(ACCEPTED[case], partial=True) == []


@pytest.mark.parametrize("case", REFUSED)
def test_refuses_what_the_api_server_would(case):
    body, field, words = REFUSED[case]
    only(flaws(body), field, words)


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_breaks_every_rule_that_a_new_object_can_break(kind):
    rules = [rule for _, node in nodes(schema_of(KINDS[kind])) for rule in node.get(RULES, ())]
    seen = {flaw.message for body, _, _ in REFUSED.values() if body["kind"] == kind for flaw in flaws(body)}
    assert {rule["message"] for rule in rules if "oldSelf" not in rule["rule"]} - seen == set()


def far_back():
    return {"name": "b", "rule": "Window", "window": {"unit": "Week", "offset": -200}}


@pytest.mark.parametrize(
    ("bodies", "field", "words"),
    [
        ([job(schedule="61 * * * *")], "spec.schedule", "use 0 to 59"),
        ([job(schedule="0 0 31 2 *")], "spec.schedule", "never fires"),
        ([job(timeZone="Berlin")], "spec.timeZone", "did you mean Europe/Berlin?"),
        ([job(startAt="0001-01-01T00:00:00Z")], "spec.startAt", "1900 to 9000"),
        ([job("a", "@daily", far_back()), job("b")], "spec.dependsOn[0].window", "limit is 1100"),
        ([job("a", "@daily", "ingets"), job("ingest")], "spec.dependsOn[0].name", "did you mean ingest?"),
        ([job("a", "@daily", "b"), job("b", namespace="x")], "spec.dependsOn[0].name", "did you mean namespace: x?"),
        ([job("a", "@daily", "b"), job("b", "nonsense")], "spec.schedule", "found 1 fields"),
        ([job("a", "@daily", "a")], "spec.dependsOn[0].name", "use dependsOnPrevious"),
        (
            [job("a", "@daily", "c", "b"), job("b", "@daily", "a"), job("c")],
            "spec.dependsOn[1].name",
            "a -> b -> a",
        ),
        (
            [job("a", "@hourly", {"name": "b", "rule": "Traditional"}), job("b")],
            "spec.dependsOn[0].rule",
            "(period Day), a pair that rule Traditional does not support: use rule: Window",
        ),
        (
            [job("a", "@daily", {"name": "b", "namespace": "x"}), job("b", namespace="x")],
            "spec.dependsOn[0].namespace",
            "add default to that job's allowDependentsFrom",
        ),
        ([job(), job(schedule="@hourly")], "metadata.name", "defined differently at jobs.json:1"),
        ([job() | {"apiVersion": "batch/v1"}], "apiVersion", "write rondo.dev/v1alpha1"),
        ([job() | {"apiVersion": "rondo.dev/v1"}], "apiVersion", "write rondo.dev/v1alpha1"),
        ([job() | {"kind": "ScheduleJob"}], "kind", "did you mean ScheduledJob?"),
        ([job(dependsOnPrevious=True), backfill(order="NewestFirst")], "spec.order", "use OldestFirst"),
        ([job(schedule="* * * * *"), backfill(to="2027-01-01T00:00:00Z")], "spec.to", "more than 100,000"),
    ],
)
def test_refuses_what_the_operator_would(bodies, field, words):
    only(flaws(*bodies), field, words)


@pytest.mark.parametrize(
    ("template", "field", "words"),
    [
        (pod(restartPolicy=None), "spec.restartPolicy", "Never or OnFailure"),
        (pod(restartPolicy="Always"), "spec.restartPolicy", "Never or OnFailure"),
        (pod(containers=[]), "spec.containers", "must not be empty"),
        (pod(containers=[CONTAINER, CONTAINER]), "spec.containers[1].name", "rename one"),
        (pod(backoffLimit=1), "spec.backoffLimit", "belongs in the Job's spec"),
        (pod({"image": None}), "spec.containers[0].image", "missing"),
        (pod({"name": "Main"}), "spec.containers[0].name", "lower-case"),
        (pod({"command": "echo hi"}), "spec.containers[0].command", "must be a list"),
        (pod({"args": ["sleep", 5]}), "spec.containers[0].args[1]", "put it in quotes"),
        (pod({"env": [{"name": "A", "value": True}]}), "spec.containers[0].env[0].value", "put it in quotes"),
        (pod({"comand": ["true"]}), "spec.containers[0].comand", "did you mean command?"),
        (pod() | {"containers": []}, "containers", "indent it under spec"),
        (pod() | {"metadata": {"labels": {"a": 1}}}, "metadata.labels.a", "put it in quotes"),
    ],
)
def test_finds_the_usual_template_mistakes(template, field, words):
    body = job(jobTemplate={"spec": {"template": template}})
    only(flaws(body), f"spec.jobTemplate.spec.template.{field}", words)
    assert flaws(body, schedules_only=True) == []


def test_a_stream_takes_any_restart_policy_but_needs_an_image():
    assert flaws(stream(template=pod(restartPolicy="Always"))) == []
    only(flaws(stream(template=pod({"image": None}))), "spec.template.spec.containers[0].image", "missing")


@pytest.mark.parametrize(
    ("bodies", "field", "words"),
    [
        ([stream(template=pod(warpDrive=True))], "spec.template.spec.warpDrive", "unless your cluster is newer"),
        ([job(startAt="2026-03-01T01:00:00Z", endAt="2026-03-02T00:00:00Z")], "spec.endAt", "no planned time"),
        ([job(schedule="@yearly"), backfill()], "spec.to", "no planned time"),
        ([job() | {"apiVersion": "example.com/v1"}], "apiVersion", "not Rondo's"),
    ],
)
def test_warns_of_what_may_be_right(bodies, field, words):
    only(flaws(*bodies), field, words, warning=True)


def test_namespaces_repeats_and_other_kinds():
    upstream = job("b", namespace="x", allowDependentsFrom=["team"])
    bodies = [job("a", "@daily", {"name": "b", "namespace": "x"}), upstream, upstream, {"kind": "ConfigMap"}]
    report = validate(parsed(*bodies), "team")
    assert (report.problems, report.checked, report.passed_over) == ([], 2, 1)
    assert list(report.jobs) == [("team", "a"), ("x", "b")]


def test_an_error_names_file_object_and_field():
    with pytest.raises(InputError, match=r"^jobs\.json:2: ScheduledJob x/b: spec\.schedule: 'soon'"):
        load_catalog(parsed(job(), job("b", "soon", namespace="x")), "default")


def replacements(value, junk):
    """The value with each of its parts in turn replaced by junk."""
    yield junk
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (value | {key: each} for each in replacements(child, junk))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in replacements(child, junk))


@pytest.mark.parametrize("junk", [None, True, -1, 1e300, float("nan"), "", "\x1b[2J\n", [], [None], {}, {"\n": {}}])
def test_junk_in_any_field_gives_printable_problems_and_no_crash(junk):
    for body in [*ACCEPTED.values()]:
        for changed in list(replacements({key: body[key] for key in ("apiVersion", "metadata", "spec")}, junk))[1:]:
            assert all(str(problem).isprintable() for problem in validate(parsed(body | changed)).problems)


@quick
@given(st.lists(st.lists(st.integers(0, 7), max_size=3), min_size=1, max_size=7))
def test_jobs_follow_their_upstreams_except_in_a_reported_tangle(edges):
    upstreams = {Key("", str(n)): [Key("", str(m)) for m in targets] for n, targets in enumerate(edges)}
    order, cycles = upstream_first(upstreams)
    reach = {key: set(targets) for key, targets in upstreams.items()}
    for _ in edges:
        reach = {key: seen.union(*(reach.get(each, ()) for each in seen)) for key, seen in reach.items()}
    assert sorted(order) == sorted(upstreams)
    for cycle in cycles:
        assert all(b in upstreams[a] for a, b in zip(cycle, [*cycle[1:], cycle[0]], strict=True))
    for key, targets in upstreams.items():
        if any(each in order[order.index(key) :] for each in targets):
            assert any(cycle[0] in reach[key] and key in reach[cycle[0]] for cycle in cycles)


@pytest.mark.parametrize(
    ("template", "field", "words"),
    [
        (
            pod(containers=[{"name": f"c{n}", "image": "a"} for n in range(101)]),
            "spec.template.spec.containers",
            "to 100",
        ),
        (pod({"args": ["x" * 600_000]}), "spec.template", "the limit is 524,288"),
    ],
)
def test_a_template_past_the_operators_limits_is_a_mistake(template, field, words):
    (problem,) = validate(parsed(stream(template=template))).errors
    assert (problem.flaw.field, words in problem.flaw.message) == (field, True)
