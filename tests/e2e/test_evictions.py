"""Pods that are evicted, preempted, deleted, orphaned or refused, under the real Job controller and kubelet."""

from tests.e2e.cli_support import Rondo
from tests.e2e.support import backfill, consistently, container, eventually, pod_template, scheduled_job
from tests.e2e.support.instances import NEVER_SOON, first, outcome, past_day, time_of

NIGHTLY, PLANNED = "0 2 * * *", time_of("02:00")
ONE_NIGHT = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:00")}
RETRY = {"limit": 1, "initialSeconds": 3600}
PLAIN = {"backoffLimit": 6}
# The first pod of a job, or of its index 0, works until it is told to stop.
WORK = """
note() { echo $1 >> /shared/$RONDO_JOB; }
[ ${JOB_COMPLETION_INDEX:-0} = 0 ] || exit 0
if [ -e /shared/$RONDO_JOB ]; then note done; exit 0; fi
trap 'while [ -e /shared/slow-$RONDO_JOB ]; do sleep 0.5; done; note stopped; exit CODE' TERM
note began
sleep 600 & wait
"""
REPEATED = ["began", "stopped", "done"]


def stoppable(name, volume, code=0, schedule=NIGHTLY, **spec):
    work = container(WORK.replace("CODE", str(code)))
    template = pod_template(work, volume=volume, terminationGracePeriodSeconds=120)
    return scheduled_job(name, schedule, template=template, **ONE_NIGHT | spec)


def pods(kube, job):
    return [pod["metadata"]["name"] for pod in kube.list("pods", labels=f"rondo.dev/scheduled-job={job}")]


def at_work(kube, volume, job):
    eventually(lambda: volume.lines(job), equals=["began"])
    return pods(kube, job)[0]


def runs(kube, job):
    return [(run["state"], run["reason"]) for run in Rondo(kube).json(f"history {job}")["runs"][::-1]]


def assert_repeated(kube, volume, job, cause):
    eventually(lambda: runs(kube, job), equals=[("Failed", "Evicted"), ("Succeeded", "Completed")], timeout=120)
    assert volume.lines(job) == REPEATED
    assert cause in Rondo(kube).json(f"history {job}")["runs"][1]["message"]


def pool(slots):
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": "Pool", "metadata": {"name": "one"}, "spec": {"slots": slots}}


def test_an_evicted_pod_has_not_succeeded_and_runs_again(kube, volume):
    indexed = {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
    kube.apply(
        stoppable("ruled", volume, retry=RETRY, skipExitCode=99),
        past_day("after", NIGHTLY, volume, dependsOn=[{"name": "ruled"}]),
        stoppable("spot", volume, 143, retry=RETRY),
        stoppable("indexed", volume, retry=RETRY, job=indexed),
        stoppable("manual", volume, schedule=NEVER_SOON, job=PLAIN),
        stoppable("filled", volume, 143, job=PLAIN, catchUp=False),
        backfill("fill", "filled", time_of("00:00"), time_of("23:00")),
    )
    kube.run_now("sj", "manual")
    for name in ("ruled", "spot", "indexed", "filled"):
        kube.evict(at_work(kube, volume, name))
    kube.delete("pods", at_work(kube, volume, "manual"))
    for name in ("ruled", "spot", "indexed", "filled"):
        assert_repeated(kube, volume, name, "EvictionByEvictionAPI")
    assert_repeated(kube, volume, "manual", "it was deleted")
    eventually(lambda: outcome(kube, "after", "02:00"), equals="Succeeded")
    assert kube.jobs("after")[0]["metadata"]["creationTimestamp"] >= kube.status("sj", "ruled")["lastSuccessfulTime"]
    assert "takes its output with it" in Rondo(kube)(f"logs spot {PLANNED} --try 1", code=1)


def test_a_job_that_allows_no_repeat_fails_and_says_why(kube, volume):
    template = pod_template(container('echo "$RONDO_NOTICE" >> /shared/notices'), volume=volume)
    spec = {"selector": {}, "groupSeconds": 0, "jobTemplate": {"spec": {"template": template}}}
    kube.apply({"apiVersion": "rondo.dev/v1alpha1", "kind": "Notifier", "metadata": {"name": "tell"}, "spec": spec})
    eventually(lambda: kube.condition("notifier", "tell", "Ready")["status"], equals="True")
    kube.apply(stoppable("once", volume))
    kube.evict(at_work(kube, volume, "once"))
    eventually(lambda: runs(kube, "once"), equals=[("Failed", "Evicted")])
    assert "EvictionByEvictionAPI" in Rondo(kube)(f"why once {PLANNED}")
    assert "EvictionByEvictionAPI" in eventually(lambda: volume.lines("notices"))[0]


def test_a_replacement_waits_for_a_pod_that_is_slow_to_stop(kube, volume):
    volume.write("slow-slow")
    kube.apply(pool(1), stoppable("slow", volume, job=PLAIN, pool="one"))
    pod = at_work(kube, volume, "slow")
    kube.evict(pod)
    eventually(lambda: first(kube, "slow", "active"), equals=("Running", "Evicted"))
    # Kubernetes would replace it after ten seconds.
    consistently(lambda: pods(kube, "slow"), equals=[pod], seconds=13)
    volume.remove("slow-slow")
    assert_repeated(kube, volume, "slow", "EvictionByEvictionAPI")


def test_a_preemption_is_named_as_the_cause(kube, volume):
    name = f"urgent-{kube.namespace}"
    kube.apply({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 9})
    try:
        labels = {"seat": "taken"}
        job = stoppable("preempted", volume, retry=RETRY)
        job["spec"]["jobTemplate"]["spec"]["template"]["metadata"] = {"labels": labels}
        kube.apply(job)
        at_work(kube, volume, "preempted")
        apart = [{"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"}]
        affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}}
        urgent = pod_template(container(), priorityClassName=name, affinity=affinity)
        kube.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "urgent"}, **urgent})
        eventually(lambda: runs(kube, "preempted")[:1], equals=[("Failed", "Evicted")])
        assert "PreemptionByScheduler" in Rondo(kube)("history preempted")
    finally:
        kube.delete("priorityclasses", name)


def test_what_happens_while_the_operator_is_down(kube, volume, operator):
    sidecar = container("trap 'exit 0' TERM; sleep 600 & wait", name="proxy", restartPolicy="Always")
    ending = container("echo began >> /shared/finished; until [ -e /shared/go ]; do sleep 0.5; done")
    kube.apply(
        stoppable("plain", volume, job=PLAIN),
        stoppable("strict", volume, 143, retry=RETRY),
        scheduled_job(
            "finished",
            NIGHTLY,
            template=pod_template(ending, volume=volume, initContainers=[sidecar]),
            retry=RETRY,
            **ONE_NIGHT,
        ),
    )
    victims = {name: at_work(kube, volume, name) for name in ("plain", "strict", "finished")}
    eventually(lambda: all(kube.status("sj", name)["active"] for name in victims))
    operator.kill()
    volume.write("go")
    eventually(lambda: kube.status("pods", victims["finished"])["phase"], equals="Succeeded")
    for pod in victims.values():
        kube.evict(pod)
    eventually(lambda: kube.list("pods"), equals=[])
    operator.start()
    for name in ("plain", "strict"):
        assert_repeated(kube, volume, name, "evicted or deleted")
    eventually(lambda: runs(kube, "finished"), equals=[("Succeeded", "Completed")])


def test_a_pod_that_is_deleted_while_only_its_sidecar_runs_has_succeeded(kube, volume):
    lingering = "trap 'echo stopping >> /shared/$RONDO_JOB' TERM; until [ -e /shared/go ]; do sleep 0.5; done"
    sidecar = container(lingering, name="proxy", restartPolicy="Always")
    template = pod_template(
        container("sleep 2"), volume=volume, initContainers=[sidecar], terminationGracePeriodSeconds=120
    )
    names = {"strict": {}, "plain": PLAIN}
    kube.apply(*(scheduled_job(name, NIGHTLY, template=template, job=job, **ONE_NIGHT) for name, job in names.items()))
    for name in names:
        eventually(lambda name=name: volume.lines(name))
        (pod,) = pods(kube, name)
        eventually(lambda pod=pod: "terminated" in kube.status("pods", pod)["containerStatuses"][0]["state"])
        kube.delete("pods", pod)
    eventually(lambda: kube.jobs("strict")[0]["status"].get("failed"))
    volume.write("go")
    for name in names:
        eventually(lambda name=name: runs(kube, name), equals=[("Succeeded", "Completed")])


def test_an_orphaned_pod_counts_against_every_limit(kube, volume):
    twice, names = "0 2,3 * * *", ("live", "filled", "pooled")
    for name in names:
        volume.write(f"hold-{name}")
    kube.apply(
        pool(1),
        past_day("live", twice, volume),
        past_day("filled", twice, volume, catchUp=False),
        backfill("fill", "filled", time_of("00:00"), time_of("23:00")),
        past_day("pooled", twice, volume, pool="one", maxConcurrent=2),
    )
    eventually(lambda: len(volume.lines()), equals=3)
    for name in names:
        kube.kubectl("delete", "job", kube.jobs(name)[0]["metadata"]["name"], "--cascade=orphan")
        eventually(lambda name=name: runs(kube, name), equals=[("Failed", "JobLost")])
    consistently(lambda: kube.list("jobs"), equals=[], seconds=3)
    for name in names:
        volume.remove(f"hold-{name}")
    for name in names:
        eventually(lambda name=name: outcome(kube, name, "03:00"), equals="Succeeded")
        assert [line.split()[0] for line in volume.lines() if name in line] == ["start", "end", "start", "end"]


def test_a_refused_replacement_is_shown_and_timed_out_and_the_output_stays(kube, volume):
    kube.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "etl"}})
    script = "echo began >> /shared/etl; until [ -e /shared/go ]; do sleep 0.5; done; echo no such table; exit 1"
    template = pod_template(container(script), volume=volume, serviceAccountName="etl")
    kube.apply(scheduled_job("etl", NIGHTLY, template=template, job=PLAIN, **ONE_NIGHT))
    at_work(kube, volume, "etl")
    kube.delete("serviceaccounts", "etl")
    volume.write("go")
    eventually(lambda: first(kube, "etl", "active"), equals=("Running", "PodRefused"), timeout=90)
    kube.patch("sj", "etl", {"spec": {"pendingTimeoutSeconds": 2}})
    eventually(lambda: runs(kube, "etl"), equals=[("Failed", "PendingTimeout")])
    eventually(lambda: not kube.status("sj", "etl")["active"])
    assert "no such table" in Rondo(kube)(f"logs etl {PLANNED}")
