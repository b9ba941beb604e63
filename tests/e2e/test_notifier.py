"""The shipped Notifiers against servers in a pod, and a Notifier whose deliveries fail."""

import html
import json
from pathlib import Path

import yaml

from tests.cluster.programs import ROOT, program, run
from tests.e2e.cli_support import Rondo
from tests.e2e.support import container, eventually, pod_template, scheduled_job
from tests.e2e.support.release import series
from tests.e2e.test_observability import health

ONE_DAY = {"catchUp": True, "startAt": "2026-03-01T00:00:00Z", "endAt": "2026-03-02T00:00:00Z"}
WORDS = (
    "say \"hi\" and 'bye' \\n é <!channel>\n.\n$(TOKEN) $(PASSWORD) $$ $HOME `touch /shared/ran` $(touch /shared/ran)"
)


def start_receivers(kube, volume, image):
    """Returns their address, which is also the name in the mail server's certificate."""
    volume.write("receivers.py", (Path(__file__).parent / "support/receivers.py").read_text())
    server = {"name": "main", "image": image.name, "command": ["python3", "/shared/receivers.py"]}
    kube.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "receivers"}} | pod_template(server, volume=volume)
    )
    address = eventually(lambda: kube.status("pod", "receivers")["podIP"])
    volume.write("openssl.cnf", "[req]\ndistinguished_name=name\n[name]\n")
    run(
        *(program("openssl"), "req", "-config", volume.path / "openssl.cnf", "-x509", "-noenc", "-subj", "/CN=mail"),
        *("-newkey", "rsa:2048", "-keyout", volume.path / "mail.key", "-out", volume.path / "mail.crt"),
        *("-addext", f"subjectAltName=IP:{address}"),
    )
    (volume.path / "mail.key").chmod(0o644)
    eventually(lambda: volume.lines("received"))
    return address


def example(name, volume, image):
    """As it is shipped, but for the image: the operator's has Python too, and needs no registry."""
    manifest = yaml.safe_load((ROOT / "examples/notifiers" / f"{name}.yaml").read_text())
    pod = manifest["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    pod["containers"][0] |= {"image": image.name, "volumeMounts": [volume.mount]}
    pod["volumes"] = [volume.source]
    return manifest


def test_the_examples_deliver_a_jobs_words_unchanged(kube, volume, image):
    address, rondo = start_receivers(kube, volume, image), Rondo(kube)
    mail = {
        "SERVER": address,
        "PORT": "2587",
        "USER": "rondo",
        "PASSWORD": "s3cret",
        "SSL_CERT_FILE": "/shared/mail.crt",
    }
    secrets = {
        "chat": {"WEBHOOK_URL": f"http://{address}:8080/hooks/s3cret"},
        "cloudevents": {"URL": f"http://{address}:8080/events", "TOKEN": "s3cret"},
        "email": mail | {"FROM": "rondo@example.com", "TO": "on-call@example.com"},
    }
    for name, data in secrets.items():
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
        kube.apply(secret, example(name, volume, image))
    volume.write("words", WORDS)
    script = "echo its log; cat /shared/words > /dev/termination-log; exit 7"
    kube.apply(
        scheduled_job("report", "@daily", script, volume=volume, **ONE_DAY),
        scheduled_job("waits", "@daily", dependsOn=[{"name": "report"}], **ONE_DAY),
    )

    def received():
        return [json.loads(line) for line in volume.lines("received")[1:]]

    eventually(lambda: [kube.status("notifier", name)["deliveredCount"] for name in secrets], equals=[1, 1, 1])
    events, chat, mail = sorted(received(), key=lambda each: each["to"])
    title, message = events["body"]["data"]["title"], events["body"]["data"]["message"]
    assert (f"(Error): {WORDS}\n" in message, "exit code 7" in message) == (True, True), message
    assert (events["type"], events["login"]) == ("application/cloudevents+json", "Bearer s3cret")
    assert (events["body"]["type"], events["body"]["subject"]) == ("dev.rondo.notice.Failed", "report")
    shown = html.unescape(chat["body"]["text"]).replace("\u200b", "")
    assert (chat["to"], shown) == ("/hooks/s3cret", f"{title}\n```\n{message}\n```")
    assert mail.pop("id") == f"<{kube.status('notifier', 'email')['lastDelivery']['id']}@example.com>"
    assert mail == {"to": "on-call@example.com", "login": ["rondo", "s3cret"], "subject": title, "body": f"{message}\n"}
    assert not (volume.path / "ran").exists()
    assert "its log" in rondo(message.splitlines()[-2].partition(": rondo ")[2])

    # Only this one has no delay between a job's notices.
    kube.delete("sj", "waits")
    rondo("mark-succeeded report 2026-03-01")
    eventually(lambda: [each["body"]["type"] for each in received()[3:]], equals=["dev.rondo.notice.Recovered"])
    eventually(lambda: [kube.status("notifier", name)["waitingCount"] for name in secrets], equals=[1, 0, 1])


def test_the_examples_pass_the_restricted_level(new_namespace):
    strict = new_namespace()
    strict.kubectl("label", "namespace", strict.namespace, "pod-security.kubernetes.io/enforce=restricted")
    for path in (ROOT / "examples/notifiers").iterdir():
        template = yaml.safe_load(path.read_text())["spec"]["jobTemplate"]["spec"]["template"]
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": path.stem}}
        assert strict.create(pod | template | {"spec": template["spec"] | {"schedulingGates": [{"name": "never"}]}})


def test_a_failed_delivery_is_trouble_everywhere_until_it_has_arrived(kube, volume, operator):
    def notifier(name, script, /, **changes):
        template = pod_template(container(script) | changes, volume=volume)
        spec = {
            "selector": {"matchLabels": {"team": "sales"}},
            "jobTemplate": {"spec": {"backoffLimit": 0, "template": template}},
        }
        return {"apiVersion": "rondo.dev/v1alpha1", "kind": "Notifier", "metadata": {"name": name}, "spec": spec}

    def values(metric, **labels):
        return series(operator.http("/metrics"), metric, namespace=kube.namespace, name="on-call", **labels)

    rondo, script = (
        Rondo(kube),
        'echo "$RONDO_EVENT $RONDO_JOB" >> /shared/log; test -e /shared/mended -o $RONDO_JOB = other || exit 22',
    )
    assert health(kube.create(notifier("on-call", script)))[0] == "Progressing"
    kube.apply(notifier("nameless", "true", name=""), scheduled_job("theirs", "61 * * * *"))
    ours = scheduled_job("ours", "61 * * * *")
    kube.apply(ours | {"metadata": {"name": "ours", "labels": {"team": "sales"}}})

    eventually(lambda: kube.condition("notifier", "on-call", "Healthy")["reason"], equals="Failed")
    assert "has not arrived" in health(kube.get("notifier", "on-call"))[1]
    eventually(lambda: values("rondo_healthy"), equals=[0])
    assert values("rondo_notifier_deliveries_total", result="Failed")[0] >= 1
    listed = {
        each["name"]: each["troubleMessage"] for each in rondo.json("list --trouble") if each["kind"] == "Notifier"
    }
    assert ("has not arrived" in listed["on-call"], "containers[0].name" in listed["nameless"]) == (True, True)
    assert "cannot send anything: spec.jobTemplate" in rondo.refusal("notify nameless --test", 1)
    assert "did you mean on-call?" in rondo.refusal("notify oncall --test", 1)
    assert "did not deliver the sample: container main exited with code 22" in rondo("notify on-call --test", 1)

    # It is sent again by a later operator too, and another job's notice does not make up for it.
    operator.kill()
    operator.start()
    other = scheduled_job("other", "61 * * * *")
    kube.apply(other | {"metadata": {"name": "other", "labels": {"team": "sales"}}})
    eventually(lambda: kube.status("notifier", "on-call")["deliveredCount"], equals=1)
    eventually(lambda: volume.lines().count("Unhealthy ours") >= 2)
    assert kube.condition("notifier", "on-call", "Healthy")["status"] == "False"
    told = rondo("why notifier/on-call")
    assert ("/ours is not healthy" in told, "rondo notify on-call --test" in told) == (True, True), told

    volume.write("mended")
    assert rondo.json("notify on-call --test")["state"] == "Succeeded"
    eventually(lambda: kube.condition("notifier", "on-call", "Healthy")["status"], equals="True")
    notices = rondo.json("why notifier/on-call")["notices"]
    assert sorted((each["title"].rpartition("/")[2], each["state"], each["tries"]) for each in notices) == [
        ("on-call", "Failed", 1),
        ("on-call", "Succeeded", 1),
        ("other is not healthy", "Succeeded", 1),
        ("ours is not healthy", "Succeeded", volume.lines().count("Unhealthy ours")),
    ]
    assert [each["name"] for each in rondo.json("list notifier/on-call")] == ["on-call"]
    kube.delete("notifier", "on-call")
    eventually(lambda: kube.list("pods", "rondo.dev/notifier") + values("rondo_"), equals=[])
