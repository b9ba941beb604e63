"""Looking and steering, with few rights and with parts of the cluster missing."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.chaos.proxy import Proxy
from tests.cluster.programs import run
from tests.e2e.cli_support import PROGRAMS, Rondo
from tests.e2e.support import container, continuous_job, eventually, pod_template, scheduled_job
from tests.e2e.support.instances import DAY, NEVER_SOON, SCRIPT, past_day


def test_run_now_exits_with_the_runs_result_and_logs_follows_it(kube, volume):
    rondo = Rondo(kube)
    template = pod_template(
        container("echo one; [ ! -e /shared/fail ] || exit 4"), container("echo two", "side"), volume=volume
    )
    kube.apply(scheduled_job("job", NEVER_SOON, template=template))
    rondo("run-now job")
    assert sorted(line.split()[-1] for line in rondo.stdout("logs job -f").splitlines()) == ["one", "two"]
    assert rondo.json("run-now sj/job --wait").items() >= {"state": "Succeeded", "trigger": "manual"}.items()
    volume.write("fail")
    assert "exited with code 4" in rondo("run-now job --wait", code=1)
    assert rondo.states("job") == ["Succeeded", "Succeeded", "Failed"]
    assert rondo("logs job last -c side") == "two\n"
    assert "choose from main, side" in rondo.refusal("logs job -c other", 1)
    assert "did you mean job?" in rondo.refusal("why jobs", 1)


@pytest.mark.parametrize("restart_policy", ["Never", "OnFailure"])
def test_logs_follows_the_retries_of_a_job(kube, volume, restart_policy):
    rondo = Rondo(kube)
    script = "cd /shared; [ -e seen ] && exec echo second; echo first; until [ -e seen ]; do sleep 0.2; done; exit 1"
    job = scheduled_job("job", NEVER_SOON, script, volume=volume)
    job["spec"]["jobTemplate"]["spec"]["backoffLimit"] = 2
    job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["restartPolicy"] = restart_policy
    kube.apply(job)
    rondo("run-now job")
    following = rondo.spawn("logs job -f", stderr=subprocess.DEVNULL)
    assert following.stdout.readline() == "first\n"
    volume.write("seen")
    assert [line.split()[-1] for line in following.communicate(timeout=120)[0].splitlines()] == ["second"]
    assert following.returncode == 0


def test_steering_answers_in_json_and_instances_shows_what_ended_before_its_time(kube):
    rondo = Rondo(kube)
    kube.apply(scheduled_job("job", "@daily", suspend=True))
    first, second = (str(datetime.now(UTC).date() + timedelta(days)) for days in (2, 3))
    ended = [rondo.json(f"cancel job {first}"), rondo.json(f"mark-succeeded job {second}")]
    assert [(each["plannedTime"][:10], each["state"]) for each in ended] == [
        (first, "Cancelled"),
        (second, "Succeeded"),
    ]
    assert rondo.json("instances job --state Cancelled") == ended[:1]
    assert rondo.json("instances job --limit 2") == ended
    job = {"kind": "ScheduledJob", "namespace": kube.namespace, "name": "job"}
    assert rondo.json("suspend job") == [job | {"suspend": True, "changed": False}]
    assert yaml.safe_load(rondo.stdout("resume job -o yaml")) == [job | {"suspend": False, "changed": True}]


@pytest.fixture
def proxied(kube, tmp_path):
    with Proxy(kube.api) as proxy:
        (tmp_path / "proxied").write_text(proxy.admit()[1])
        yield proxy, Rondo(kube, tmp_path / "proxied")


def test_a_wait_outlasts_hiccups_of_the_api_server(kube, volume, proxied):
    proxy, rondo = proxied
    volume.write("hold-job")
    kube.apply(scheduled_job("job", NEVER_SOON, SCRIPT, volume=volume))
    waiting = rondo.spawn("run-now job --wait --request-timeout 12s")
    assert any("is running" in line for line in waiting.stdout)

    def refuse_the_next_call():
        answers = [500]
        proxy.refuse = lambda call: answers.pop() if answers else None
        return answers

    # While the watch is quiet, the next call is the check on the operator. After a cut, it is the new listing.
    unused = refuse_the_next_call()
    eventually(lambda: not unused)
    unused = refuse_the_next_call()
    proxy.fail(eventually(lambda: list(proxy.watches))[0])
    eventually(lambda: not unused)
    volume.remove("hold-job")
    assert "(manual) succeeded" in waiting.communicate(timeout=120)[0]
    assert waiting.returncode == 0


def test_a_write_whose_answer_is_lost_may_have_been_saved(kube, proxied):
    proxy, rondo = proxied
    kube.apply(scheduled_job("job", "0 1 * * *", suspend=True))
    proxy.after_write = lambda call: True
    for line in ("suspend job", f"mark-succeeded job {DAY}", f"rerun job {DAY}"):
        assert "may have been saved" in rondo.refusal(line, 3)


def test_a_continuous_job_is_explained_and_steered(kube, volume):
    rondo = Rondo(kube)
    script = "echo attempt; [ -e /shared/mended ] || exit 7"
    slow = {"taskRetry": {"limit": 0}, "backoff": {"initialSeconds": 500, "failureThreshold": 0}}
    kube.apply(continuous_job("twin", script, volume=volume, **slow), scheduled_job("twin", NEVER_SOON))
    assert "write sj/twin or conj/twin" in rondo.refusal("why twin", 1)
    eventually(lambda: kube.status("conj", "twin")["phase"], equals="Backoff")
    answer = rondo("why conj/twin")
    assert "The delay is 500 s" in answer
    assert "exited with code 7" in answer
    assert rondo.paste(answer, "logs") == "attempt\n"

    assert rondo("suspend conj/twin sj/twin") == "conj/twin suspended\nsj/twin suspended\n"
    assert [each["state"] for each in rondo.json("list")] == ["Suspended"] * 2
    volume.write("mended")
    assert rondo.json("run-now continuousjob/twin --wait").items() >= {"run": 2, "state": "Succeeded"}.items()
    assert rondo.paste(rondo("why conj/twin"), "resume") == "conj/twin resumed\n"
    following = rondo.spawn("logs conj/twin -f", stderr=subprocess.DEVNULL)
    try:
        # Each pod prints one line.
        assert [following.stdout.readline() for _ in range(3)] == ["attempt\n"] * 3
    finally:
        following.kill()
        following.communicate()


def test_why_finds_a_suspension_and_then_a_quota(kube, volume):
    rondo = Rondo(kube)
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    kube.apply(quota)
    eventually(lambda: kube.status("resourcequota", "none")["used"])
    kube.apply(
        past_day("up", "0 1 * * *", volume, suspend=True),
        past_day("down", "0 2 * * *", volume, dependsOn=[{"name": "up"}]),
    )
    eventually(lambda: kube.status("sj", "down")["unstarted"][0]["reason"], equals="UpstreamUnfinished")
    rondo.paste(rondo("why down"), "resume")
    eventually(lambda: "exceeded quota" in rondo("why down"))
    assert "kubectl describe quota" in rondo("why down")
    rondo(f"mark-succeeded up {DAY}")
    assert rondo.states("up") == ["Succeeded"]


def kubeconfig_of(kube, folder, name, rules):
    """A user with these rights in one namespace, which is also that of the context, and none elsewhere."""
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    kube.apply(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}},
        rbac | {"kind": "Role", "rules": rules},
        rbac
        | {
            "kind": "RoleBinding",
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": kube.namespace}],
        },
    )
    token = kube.api.request("POST", kube.path("serviceaccount", name, "token"), {"spec": {}})["status"]["token"]
    config = yaml.safe_load(kube.cluster.kubeconfig.read_text())
    config["users"] = [{"name": name, "user": {"token": token}}, {"name": "expired", "user": {"token": "expired"}}]
    context = {"cluster": config["clusters"][0]["name"], "namespace": kube.namespace}
    config["contexts"] = [{"name": user, "context": context | {"user": user}} for user in (name, "expired")]
    (folder / name).write_text(json.dumps(config | {"current-context": name}))
    return folder / name


def rights(*verbs):
    return [{"apiGroups": ["rondo.dev"], "resources": ["*"], "verbs": ["get", "list", "watch", *verbs]}]


def test_the_rights_of_one_namespace_are_enough(kube, other, volume, tmp_path):
    other.apply(past_day("theirs", "0 1 * * *", volume, suspend=True, allowDependentsFrom=[kube.namespace]))
    upstream = {"name": "theirs", "namespace": other.namespace}
    kube.apply(past_day("mine", "0 2 * * *", volume, dependsOn=[upstream], allowDependentsFrom=["*"]))
    viewer = Rondo(kube, kubeconfig_of(kube, tmp_path, "viewer", rights()))
    editor = Rondo(kube, kubeconfig_of(kube, tmp_path, "editor", rights("create", "patch")))
    eventually(lambda: kube.status("sj", "mine")["unstarted"][0]["reason"], equals="UpstreamUnfinished")
    eventually(lambda: editor("list") and viewer("list"))

    assert f"{other.namespace}/theirs  {DAY} 01:00  Hidden" in viewer("why mine")
    assert viewer.states("mine") == ["Waiting"]
    assert f"{other.namespace}/theirs  Hidden" in viewer("graph mine")
    for line in ("list -A", "logs mine", "suspend mine", "run-now mine", f"cancel mine {DAY}", f"rerun mine {DAY}"):
        assert "is forbidden" in viewer.refusal(line, 4)
    assert "log in again" in viewer.refusal("list --context expired", 4)

    output = editor(f"rerun mine {DAY} --upstream --downstream --ignore-dependencies --wait")
    assert (output.count("warning: you may not"), volume.lines()) == (2, ["start mine 02:00", "end mine 02:00"])
    assert {"mine", "theirs"} <= {each["name"] for each in Rondo(kube).json("list -A")}


@pytest.mark.long
def test_it_is_a_kubectl_plugin_with_completion(new_namespace, tmp_path):
    kube = new_namespace()
    kube.apply(scheduled_job("report", NEVER_SOON), scheduled_job("ingest", NEVER_SOON))
    config = kubeconfig_of(kube, tmp_path, "viewer", rights())
    eventually(lambda: Rondo(kube, config)("list"))
    environment = kube.cluster.environment | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}", "KUBECONFIG": str(config)}
    kubectl = kube.cluster.kubectl_path

    listed = yaml.safe_load(run(kubectl, "rondo", "list", "-o", "yaml", env=environment))
    assert [each["name"] for each in listed] == ["ingest", "report"]
    assert run(kubectl, "__complete", "rondo", "why", "re", env=environment).split()[:2] == ["report", ":4"]
    tab = "source <(rondo completion bash); COMP_WORDS=(rondo rerun sj/i) COMP_CWORD=2; _rondo_completion rondo"
    assert run("bash", "-c", tab + "; echo $COMPREPLY", env=environment).split() == ["sj/ingest"]


def test_cronjobs_in_the_cluster_migrate(new_namespace):
    kube = new_namespace()
    rondo, spec = Rondo(kube), scheduled_job("", NEVER_SOON, suspend=True)["spec"]
    kube.apply(
        *(
            {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec}
            for name in ("one", "two")
        )
    )
    kube.apply(*yaml.safe_load_all(rondo.stdout("migrate")))
    assert [each["spec"]["concurrencyPolicy"] for each in kube.list("sj")] == ["Allow", "Allow"]
    assert yaml.safe_load(rondo.stdout("migrate cronjob/two"))["metadata"]["name"] == "two"
    assert "has no CronJob 'three'" in rondo.refusal("migrate three", 1)


def test_without_an_operator_every_wait_ends_in_one_line(new_namespace):
    kube = new_namespace()
    rondo = Rondo(kube)
    kube.apply(scheduled_job("job", "0 1 * * *"))
    lines = ("run-now job", "run-now job --wait", "suspend job", f"mark-succeeded job {DAY}", f"rerun job {DAY} --wait")
    for line in lines:
        assert "is the operator running" in rondo.refusal(f"{line} --request-timeout 4s", 5)
    assert "warning: job: the operator has not processed its latest spec" in rondo("list --request-timeout 4s")


def test_a_wait_notices_that_the_operator_has_stopped(kube, volume, operator):
    volume.write("hold-job")
    kube.apply(scheduled_job("job", NEVER_SOON, SCRIPT, volume=volume))
    waiting = Rondo(kube).spawn("run-now job --wait --request-timeout 12s")
    assert any("is running" in line for line in waiting.stdout)
    operator.stop()
    volume.remove("hold-job")
    assert "has not recorded the end of its Job" in waiting.communicate(timeout=120)[0]
    assert waiting.returncode == 5


@pytest.mark.exclusive
def test_missing_crds_are_named(new_namespace, without_crds):
    rondo = Rondo(new_namespace())
    for line in ("list", "why job", "graph", "rerun job last"):
        assert "does not have Rondo's CRDs" in rondo.refusal(line, 3)
