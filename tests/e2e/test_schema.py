"""The generated CRDs on a real API server, and `rondo validate` beside it."""

import json
from pathlib import Path

import pytest

from rondo.api.schema.crds import KINDS
from rondo.manifests.migrate import migrate
from rondo.manifests.read import parse_manifests
from rondo.manifests.validate import validate
from rondo.planning.errors import ScheduleError
from rondo.planning.zoned_schedule import schedule_for
from tests.e2e.support import ApiError
from tests.unit.manifests.builders import ACCEPTED, APRIL, REFUSED, backfill, job, parsed, stream
from tests.unit.manifests.test_migrate import NOW, cron_job

ROOT = Path(__file__).parents[2]


def refusal(kube, body):
    try:
        kube.api.request("POST", kube.path(body["kind"], fieldValidation="Strict", dryRun="All"), body)
    except ApiError as error:
        assert error.status in (400, 422), error
        return error.message
    return None


def test_the_api_server_and_validate_agree(new_namespace):
    kube = new_namespace()
    cases = ACCEPTED | {case: body for case, (body, _, _) in REFUSED.items()}
    by_server = {case: refusal(kube, body) for case, body in cases.items()}
    by_validate = {case: validate(parsed(body), partial=True).errors for case, body in cases.items()}
    assert {case for case in cases if by_server[case]} == set(REFUSED), by_server
    assert {case for case in cases if by_validate[case]} == set(REFUSED)
    for case, (_, field, _) in REFUSED.items():
        assert field.rpartition(".")[2].partition("[")[0] in by_server[case] or "metadata" in field, case


def test_rondo_takes_the_schedules_that_a_cronjob_takes(new_namespace):
    def is_taken(schedule):
        try:
            return schedule_for(schedule, "UTC") is not None
        except ScheduleError:
            return False

    kube = new_namespace()
    weekdays = "0 6 7 0-7 sun Mon-FRI FRI-MON MONDAY ? */2 1/2 ?/3 *-3 1,,2 +1 -1 1- 1/ */0 */99 1-2-3 1/2/3 5L 1#2 01"
    schedules = [f"0 0 * * {field}" for field in weekdays.split()]
    schedules += ["@annually", "@midnight", "@DAILY", "@reboot", " 0\t0 * * * ", "0 0 * *", "0 0 0 * * *", "0 0 1W * *"]
    schedules += ["59 23 31 12 *", "60 * * * *", "0 24 * * *", "0 0 0 * *", "0 0 32 * *", "0 0 * 13 *", "0 0 * 0 *"]
    by_kubernetes = {schedule: refusal(kube, cron_job(schedule)) is None for schedule in schedules}
    rondos_own = {f"0 0 * * {field}": True for field in ("7", "0-7", "5L", "1#2")}
    assert {schedule: is_taken(schedule) for schedule in schedules} == by_kubernetes | rondos_own


def test_a_cronjob_as_the_cluster_holds_it_migrates(new_namespace):
    kube = new_namespace()
    stored = kube.create(cron_job(suspend=True, timeZone="Asia/Tokyo"))
    migrated = kube.create(migrate(stored, NOW).manifest)
    template = stored["spec"]["jobTemplate"]
    for metadata in (template["metadata"], template["spec"]["template"]["metadata"]):
        # Older API servers add this as a null, which means nothing and is not kept.
        assert metadata.pop("creationTimestamp", None) is None
    assert {field: migrated["spec"].get(field) for field in stored["spec"]} == stored["spec"]


def test_kubectl_reads_yaml_as_rondo_does(cluster):
    text = """
apiVersion: v1
kind: Note
metadata: {name: a, labels: {a: b}}
base: &base {p: 1, q: 2}
merges: [{p: 9, <<: *base}, {<<: *base, p: 9}, {<<: [{p: 5}, *base]}, {p: 1, p: 2}]
scalars: [y, N, on, Off, 010, 08, 0o17, 0x1f, 0b11, 1_000, 1e3, 1.0, .5, +1, 12:30, 2026-03-01, =, ~, <<, !!str 5]
keys: {on: 1, 5: 2, 1.5: 3, 2026-03-01T00:00:00Z: 4}
"""
    by_kubectl = cluster.kubectl("label", "--local", "--overwrite", "-f", "-", "a=b", "-o", "json", stdin=text)
    assert repr(json.loads(by_kubectl)) == repr(
        json.loads(json.dumps(parse_manifests(text.encode(), "")[0].body, sort_keys=True))
    )


def test_a_client_side_apply_has_room_for_the_crds(cluster):
    assert cluster.kubectl("apply", "--dry-run=server", "-f", ROOT / "crds").count("server dry run") == len(KINDS)


def test_defaults_are_filled_in_and_a_status_is_stored_as_written(new_namespace):
    kube = new_namespace()
    assert kube.create(stream())["spec"]["backoff"]["maxSeconds"] == 600
    stored = kube.create(job("a", "@yearly", "b"))
    assert stored["status"] == {"observedGeneration": -1}
    assert (stored["spec"]["concurrencyPolicy"], stored["spec"]["dependsOn"]) == ("Queue", [{"name": "b"}])
    assert "allowDependentsFrom" not in stored["spec"]

    from_a_newer_operator = {"lastResult": "Paused", "history": {"shards": [1]}, "active": [{"novel": {"a": 1}}]}
    written = kube.api.request("PUT", kube.path("sj", "a", "status"), stored | {"status": from_a_newer_operator})
    assert written["status"] == from_a_newer_operator


def test_a_backfill_can_be_paused_but_not_moved(new_namespace):
    kube = new_namespace()
    kube.create(backfill())
    assert kube.patch("backfill", "a", {"spec": {"suspend": True, "maxConcurrent": 3}})["spec"]["to"] == APRIL
    with pytest.raises(ApiError, match="to is immutable"):
        kube.patch("backfill", "a", {"spec": {"to": "2026-05-01T00:00:00Z"}})


def test_what_the_cluster_prints_validates_again(new_namespace):
    kube = new_namespace()
    kube.kubectl("apply", "-f", ROOT / "examples/warehouse")
    printed = kube.kubectl("get", "rondo", "-o", "yaml", "--show-managed-fields")
    report = validate(parse_manifests(printed.encode(), "printed"))
    assert (report.problems, report.checked) == ([], 7)
