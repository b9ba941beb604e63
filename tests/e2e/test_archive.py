"""`rondo archive` with real pods, a real kubelet, a folder and an S3 server."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from tests.cluster.install import install_chart
from tests.cluster.machine import choose_provider
from tests.e2e.cli_support import PROGRAMS, Rondo
from tests.e2e.support import eventually, s3
from tests.e2e.support.dashboard import watched_page
from tests.e2e.support.manifests import container, continuous_job, pod_template, scheduled_job
from tests.e2e.support.pipelines import manual_run, pipeline

ONE_DAY = {"startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-02T00:00:00Z", "catchUp": True}
LINK = "https://logs.example.com/?namespace={namespace}&pod={pod}"
# The S3 server's program comes from micromamba, which a machine with kind need not have.
STORES = [pytest.param("folder", marks=pytest.mark.long), "s3"] if choose_provider() == "native" else ["folder"]


def token_of(kube, name, *resources):
    """For someone who may read these and Rondo's objects."""
    kube.kubectl("create", "serviceaccount", name)
    rules = [
        {"apiGroups": [group], "resources": kinds, "verbs": ["get", "list", "watch"]}
        for group, kinds in (("rondo.dev", ["*"]), ("", resources))
    ]
    kube.create(
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}, "rules": rules}
    )
    kube.kubectl("create", "rolebinding", name, f"--role={name}", f"--serviceaccount={kube.namespace}:{name}")
    return {"Authorization": f"Bearer {kube.kubectl('create', 'token', name).strip()}"}


@pytest.mark.parametrize("store", STORES)
def test_a_failed_try_is_read_after_its_pod_its_job_and_its_run_are_gone(
    store, kube, new_namespace, image, volume, monkeypatch
):
    home, rondo = new_namespace("archive"), Rondo(kube)
    with ExitStack() as stack:
        if store == "s3":
            variables = s3.settings(stack.enter_context(s3.s3_server(home, image, volume)))
            env = [{"name": name, "value": value} for name, value in variables.items()]
            archive = {"url": f"s3://{s3.BUCKET}/prod", "env": env, "readerEnv": env}
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                monkeypatch.delenv(name)
            for name, value in s3.settings("127.0.0.1", stack.enter_context(s3.forwarded(home, "pod/s3"))).items():
                monkeypatch.setenv(name, value)
        else:
            archive = {"url": volume.path.as_uri(), "volume": {"hostPath": volume.source["hostPath"]}}
        # The namespace has its operator already.
        values = {"replicaCount": 0, "crds": {"enabled": False}, "watchNamespaces": [kube.namespace]}
        values |= {"archive": archive, "links": {"logs": LINK}, "dashboard": {"enabled": True, "replicaCount": 1}}
        install_chart(kube.cluster, image, home.namespace, home.namespace, values | {"fullnameOverride": "rondo"})
        stack.callback(kube.cluster.helm, "uninstall", home.namespace, "--namespace", home.namespace)
        for name in ("rondo-archive", "rondo-dashboard"):
            eventually(lambda name=name: home.status("deployment", name)["readyReplicas"], timeout=180)

        script = 'echo "try $RONDO_TRY: no <table> orders"; exit 1'
        retry = {"limit": 1, "initialSeconds": 1}
        kube.apply(pipeline("sales", "0 2 1 1 *", script, None, [{"name": "load"}], retry=retry))
        kube.create(manual_run("ticket", "sales"))
        eventually(lambda: kube.status("run", "ticket")["phase"], equals="Failed")
        kube.delete("run", "ticket")
        kube.delete("jobs")
        eventually(lambda: [*kube.list("pods"), *kube.list("jobs"), *kube.list("runs")], equals=[])
        assert "has no Run ticket" in rondo.refusal("logs run/ticket --try 1", 1)

        monkeypatch.setenv("RONDO_ARCHIVE", archive["url"])
        (run,) = eventually(lambda: rondo.json("runs pipeline/sales"))
        assert (run["name"], run["state"], run["archived"]) == ("ticket", "Failed", True)
        eventually(lambda: rondo.stdout("logs run/ticket"), equals="try 2: no <table> orders\n")
        # Each pod and each record is copied by itself, so they reach the store in any order.
        eventually(lambda: rondo.stdout("logs run/ticket --try 1"), equals="try 1: no <table> orders\n")
        eventually(lambda: [each["try"] for each in rondo.json("history run/ticket")["runs"]], equals=[2, 1])

        address = f"http://127.0.0.1:{stack.enter_context(s3.forwarded(home, 'deployment/rondo-dashboard', 8642))}"
        page = stack.enter_context(watched_page())
        page.set_extra_http_headers(token_of(kube, "reader", "pods", "pods/log"))
        page.goto(f"{address}/runs/{kube.namespace}/ticket")
        log = page.get_by_label("Log of main", exact=True)
        expect(log).to_contain_text("try 2: no <table> orders")
        with page.expect_response(lambda answer: "/api/logs/" in answer.url and "try=1" in answer.url) as asked:
            page.get_by_role("group", name="Tries").get_by_text("1").click()
        expect(log).to_contain_text("try 1: no <table> orders")
        link = LINK.format(namespace=kube.namespace, pod=asked.value.json()["pods"][0])
        expect(page.locator(f'a[href="{link}"]')).to_be_visible()

        without_logs = token_of(kube, "onlooker", "pods")
        answer = page.request.get(asked.value.url, headers=without_logs).json()
        assert (answer["logs"], answer["pods"]) == ([], [])
        assert page.request.get(f"{address}/api/runs/{kube.namespace}/ticket", headers=without_logs).status == 404


@contextmanager
def archiver(kube, folder):
    """It is killed, not stopped."""
    command = [PROGRAMS / "rondo", "archive", folder.as_uri(), "--namespace", kube.namespace]
    (marker := folder / "v1/archive.json").unlink(missing_ok=True)
    with subprocess.Popen(command, env=kube.cluster.environment) as process:
        try:
            eventually(marker.exists)
            yield
        finally:
            process.send_signal(signal.SIGKILL)


def test_no_line_is_lost_or_repeated(kube, volume, tmp_path, monkeypatch):
    rondo = Rondo(kube)
    monkeypatch.setenv("RONDO_ARCHIVE", tmp_path.as_uri())

    def has(job, text):
        eventually(lambda: rondo.stdout(f"logs {job} last") == text)

    def stored(job, text):
        eventually(lambda: any(text.encode() in file.read_bytes() for file in tmp_path.glob(f"*/*/*/*/{job}/**/*.log")))

    def after(name):
        return f"until [ -e /shared/{name} ]; do sleep 0.2; done"

    daily = {"schedule": "0 2 * * *", "successfulJobsHistoryLimit": 0, **ONE_DAY}
    # Over the 10 MiB at which the kubelet rotates a log.
    steps = f"seq 1000; {after('down')}; seq 1001 2000; {after('up')}; seq 2001 260000; echo full; {after('rotated')}"
    crashes = "echo life >> /shared/lives; n=$(wc -l < /shared/lives); seq ${n}00 ${n}50; [ $n = 2 ]"
    restarting = pod_template(container(crashes), volume=volume, restartPolicy="OnFailure")
    fan_out = {"name": "copy", "forEach": {"items": ["orders", "customers"]}}
    notifier = scheduled_job("chat", "", "echo told $RONDO_JOB") | {"kind": "Notifier"}
    notifier["spec"] = {"jobTemplate": notifier["spec"]["jobTemplate"], "selector": {}, "groupSeconds": 1}
    with archiver(kube, tmp_path):
        kube.apply(
            scheduled_job("long", script=f"{steps}; seq 9; printf end", volume=volume, **daily),
            scheduled_job("brief", script="echo hello", **daily),
            scheduled_job("crashes", template=restarting, job={"backoffLimit": 3}, **daily),
            scheduled_job("slow", script="echo stuck on orders; sleep 600", job={"activeDeadlineSeconds": 30}, **daily),
            continuous_job("feed", "echo fed; sleep 600"),
            pipeline("fan", script="echo $RONDO_ITEM", volume=None, tasks=[fan_out], **daily),
            notifier,
        )
        eventually(lambda: [rondo.states(job) for job in ("brief", "crashes")], equals=[["Succeeded"]] * 2)
        for job, text in (("long", " 1000\n"), ("brief", "hello"), ("crashes", " 250\n"), ("feed", "fed")):
            stored(job, text)
        eventually(
            lambda: (rondo.states("slow"), kube.list("pods", "rondo.dev/scheduled-job=slow")), equals=(["Failed"], [])
        )
        for job, text in (("slow", "stuck"), ("chat", "told slow"), ("fan-copy", "orders"), ("fan-copy", "customers")):
            stored(job, text)
        eventually(
            lambda: [each["status"]["phase"] for each in kube.list("pods", "rondo.dev/notifier")] == ["Succeeded"]
        )
        kube.delete("notifier", "chat")
    volume.write("down")
    (pod,) = (each["metadata"]["name"] for each in kube.list("pods", "rondo.dev/scheduled-job=long"))
    eventually(lambda: kube.logs(pod).endswith("\n2000\n"))
    with archiver(kube, tmp_path):
        stored("long", " 2000\n")
        volume.write("up")
        stored("long", " full\n")
        eventually(lambda: not kube.logs(pod).startswith("1\n"))
        volume.write("rotated")
        kube.patch("conj", "feed", {"spec": {"suspend": True}})
        eventually(lambda: kube.list("pods"), equals=[])
        has("long", "".join(f"{each}\n" for each in (*range(1, 260001), "full", *range(1, 10))) + "end")
    has("brief", "hello\n")
    has("crashes", "".join(f"{each}\n" for each in (*range(100, 151), *range(200, 251))))
    has("slow", "stuck on orders\n")
    assert rondo.stdout("logs feed") == "fed\n"
    assert rondo.stdout("logs notifier/chat") == "told slow\n"
    assert rondo.stdout("logs fan-copy last --item 1") == "customers\n"
    kube.delete("sj", "slow")
    assert rondo.stdout("logs slow 2026-03-01") == "stuck on orders\n"
