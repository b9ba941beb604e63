import copy

import pytest

from rondo.errors import InputError
from rondo.manifests.migrate import migrate
from tests.unit.manifests.builders import job
from tests.unit.planning.support import at

NOW = at("2026-06-01")


def cron_job(schedule="0 3 * * *", metadata=None, **spec):
    body = job("a", schedule, **spec) | {"apiVersion": "batch/v1", "kind": "CronJob"}
    return body | {"metadata": {"name": "a", **(metadata or {})}}


def test_keeps_what_the_author_wrote_and_drops_what_the_cluster_added():
    written = {"namespace": "x", "labels": {"team": "data"}}
    added = {"uid": "1", "resourceVersion": "7", "generation": 2, "finalizers": ["a.b/c"], "managedFields": [{}]}
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    spec = {"timeZone": "UTC", "suspend": True, "startingDeadlineSeconds": 0, "failedJobsHistoryLimit": 0}
    source = cron_job(metadata=written | added | {"annotations": annotations}, **spec) | {"status": {"active": []}}
    untouched = copy.deepcopy(source)
    expected = job("a", "0 3 * * *", concurrencyPolicy="Allow", **spec) | {"metadata": {"name": "a", **written}}
    assert migrate(source, NOW).manifest == expected
    assert source == untouched


@pytest.mark.parametrize(
    ("field", "key", "value", "tool"),
    [
        ("annotations", "argocd.argoproj.io/tracking-id", "app:batch/CronJob:x/a", "Argo CD"),
        ("labels", "argocd.argoproj.io/instance", "app", "Argo CD"),
        ("labels", "app.kubernetes.io/instance", "app", None),
        ("labels", "kustomize.toolkit.fluxcd.io/name", "apps", "Flux"),
        ("labels", "helm.toolkit.fluxcd.io/namespace", "flux-system", "Flux"),
        ("labels", "app.kubernetes.io/managed-by", "Helm", "Helm"),
        ("annotations", "meta.helm.sh/release-namespace", "x", "Helm"),
        ("labels", "applyset.kubernetes.io/part-of", "applyset-1-v1", "a kubectl ApplySet"),
    ],
)
def test_drops_the_marks_of_deployment_tools_and_says_so(field, key, value, tool):
    authors = {
        "labels": {"app.kubernetes.io/name": "a", "app.kubernetes.io/managed-by": "me"},
        "annotations": {"argocd.argoproj.io/sync-wave": "1", "kustomize.toolkit.fluxcd.io/prune": "disabled"},
    }
    manifest, differences = migrate(cron_job(metadata=authors | {field: authors[field] | {key: value}}), NOW)
    authors[field].pop(key, None)
    assert manifest["metadata"] == {"name": "a", **authors}
    assert any(each.startswith("left out") and key in each for each in differences)
    assert [each.partition(" manages")[0] for each in differences if " manages" in each] == ([tool] if tool else [])


def test_takes_the_null_timestamps_that_api_servers_put_in_templates():
    source = cron_job()
    source["spec"]["jobTemplate"]["metadata"] = {"creationTimestamp": None}
    assert migrate(source, NOW).manifest["spec"]["jobTemplate"]["metadata"] == {}


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        (cron_job(concurrencyPolicy="Forbid"), {"concurrencyPolicy": "Forbid"}),
        (cron_job("CRON_TZ=Asia/Tokyo 0 3 * * *"), {"schedule": "0 3 * * *", "timeZone": "Asia/Tokyo"}),
        (cron_job("TZ=Asia/Tokyo @daily", timeZone="UTC"), {"schedule": "@daily", "timeZone": "Asia/Tokyo"}),
        (cron_job(startingDeadlineSeconds=2**63 - 1), {"startingDeadlineSeconds": 2**63 - 1}),
        (cron_job("@every 15m"), {"schedule": "*/15 * * * *"}),
        (cron_job("@every 6h0m0s"), {"schedule": "0 */6 * * *"}),
        (cron_job("@every 24h"), {"schedule": "0 0 * * *"}),
    ],
)
def test_spells_the_spec_as_rondo_needs_it(source, fields):
    assert migrate(source, NOW).manifest["spec"].items() >= fields.items()


@pytest.mark.parametrize(
    ("words", "differs", "same"),
    [
        ("now in UTC", cron_job(), cron_job(timeZone="UTC")),
        ("runs overlap", cron_job(), cron_job(concurrencyPolicy="Forbid")),
        ("counted from midnight", cron_job("@every 1h"), cron_job("@hourly")),
        ("daylight saving", *(cron_job(each, timeZone="Europe/Berlin") for each in ("30 2 * * *", "30 3 * * *"))),
        ("daylight saving", *(cron_job(each, timeZone="Europe/Berlin") for each in ("0 0-23 * * *", "0 * * * *"))),
        ("Helm manages", cron_job(metadata={"annotations": {"meta.helm.sh/release-name": "r"}}), cron_job()),
    ],
)
def test_lists_a_difference_only_where_it_applies(words, differs, same):
    assert words in " ".join(migrate(differs, NOW).differences)
    assert words not in " ".join(migrate(same, NOW).differences)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (cron_job("@every 7m"), "write a cron expression"),
        (cron_job("@every 90s"), "write a cron expression"),
        (cron_job("0 0 31 2 *"), "spec.schedule: .* never fires"),
        (cron_job(timezone="UTC"), "did you mean timeZone"),
        ({"kind": "CronJob", "metadata": {"name": "a"}}, "needs both"),
    ],
)
def test_refuses_what_it_cannot_keep(source, words):
    with pytest.raises(InputError, match=words):
        migrate(source, NOW)
