"""A skip beside other work, and the output of failures."""

from tests.e2e.cli_support import Rondo
from tests.e2e.support import container, eventually, pod_template, scheduled_job
from tests.e2e.support.instances import outcome, time_of

NIGHTLY, PLANNED = "0 2 * * *", time_of("02:00")
ONE_NIGHT = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:00")}
SKIPPING = {"skipExitCode": 99, **ONE_NIGHT}


def test_a_skip_hides_no_failure_and_stops_no_other_work(kube, volume):
    def beside(name, code, **pod):
        other = container(f"sleep 3; echo $RONDO_JOB >> /shared/log; exit {code}", name="other")
        return scheduled_job(
            name, NIGHTLY, template=pod_template(container("exit 99"), other, volume=volume, **pod), **SKIPPING
        )

    def indexed(name, code):
        script = f"[ $JOB_COMPLETION_INDEX = 0 ] && exit 99; echo $RONDO_JOB >> /shared/log; exit {code}"
        job = {"completionMode": "Indexed", "completions": 2, "parallelism": 1}
        return scheduled_job(name, NIGHTLY, script, volume=volume, job=job, **SKIPPING)

    sidecar = container("trap 'exit 99' TERM; sleep 600 & wait", name="proxy", restartPolicy="Always")
    inits = {"init": container("exit 99", name="look"), "sidecar": sidecar}
    kube.apply(
        *(beside("fails", 1), beside("works", 0, restartPolicy="OnFailure"), beside("skips", 99)),
        *(indexed("index-fails", 1), indexed("index-works", 0), indexed("index-skips", 99)),
        *(
            scheduled_job(name, NIGHTLY, template=pod_template(container("exit 1"), initContainers=[init]), **SKIPPING)
            for name, init in inits.items()
        ),
        scheduled_job(
            "chain",
            "0 2,3 * * *",
            "case $RONDO_PLANNED_TIME in *T02*) exit 99;; esac",
            dependsOnPrevious=True,
            **SKIPPING,
        ),
    )
    results = {"fails": "Failed", "works": "Succeeded", "skips": "No_Work"}
    results |= {f"index-{name}": result for name, result in results.items()}
    wanted = results | {"init": "No_Work", "sidecar": "Failed", "chain": "No_Work"}
    eventually(lambda: {name: outcome(kube, name, "02:00") for name in wanted}, equals=wanted, timeout=150)
    assert sorted(volume.lines()) == sorted(results)
    for name in ("fails", "index-fails", "sidecar"):
        assert (kube.status("sj", name)["recent"][0]["exitCode"], kube.condition("sj", name, "Healthy")["status"]) == (
            1,
            "False",
        )
    eventually(lambda: outcome(kube, "chain", "03:00"), equals="Succeeded")


def test_a_failures_output_is_kept_or_its_loss_is_explained(kube):
    rondo, failing = Rondo(kube), "echo cause of $RONDO_PLANNED_TIME, try $RONDO_TRY; exit 1"
    kube.apply(
        scheduled_job("bad", "0 2,3 * * *", failing, retry={"limit": 1, "initialSeconds": 0}, **ONE_NIGHT),
        scheduled_job("slow", NIGHTLY, "sleep 600", job={"activeDeadlineSeconds": 5}, **ONE_NIGHT),
        scheduled_job("brief", NIGHTLY, failing, job={"ttlSecondsAfterFinished": 0}, **ONE_NIGHT),
        scheduled_job("none", NIGHTLY, failing, failedJobsHistoryLimit=0, **ONE_NIGHT),
    )
    eventually(lambda: outcome(kube, "bad", "03:00"), equals="Failed", timeout=120)
    for number in (1, 2):
        assert f"cause of {PLANNED}, try {number}" in rondo(f"logs bad {PLANNED} --try {number}")
    causes = {"slow": "activeDeadlineSeconds", "brief": "ttlSecondsAfterFinished", "none": "failedJobsHistoryLimit (0)"}
    for name, cause in causes.items():
        eventually(lambda name=name: outcome(kube, name, "02:00"), equals="Failed")
        eventually(lambda name=name: not kube.list("pods", labels=f"rondo.dev/scheduled-job={name}"))
        assert cause in rondo(f"logs {name} {PLANNED}", code=1)
    assert "activeDeadlineSeconds" in rondo("logs slow", code=1)

    kube.delete("pods")
    eventually(lambda: kube.list("pods"), equals=[])
    assert "its pods were deleted by hand" in rondo(f"logs bad {PLANNED}", code=1)
    kube.delete("jobs")
    assert "would keep its Job" in rondo(f"logs bad {PLANNED} --try 1", code=1)


def test_a_rename_keeps_the_output(kube):
    kube.apply(scheduled_job("old", NIGHTLY, "echo no such table; exit 1", **ONE_NIGHT))
    eventually(lambda: outcome(kube, "old", "02:00"), equals="Failed")
    kube.patch("sj", "old", {"spec": {"suspend": True}})
    kube.apply(scheduled_job("new", NIGHTLY, historyFrom="old", **ONE_NIGHT))
    eventually(lambda: outcome(kube, "new", "02:00"), equals="Failed")
    kube.delete("sj", "old", cascade="Foreground")
    eventually(lambda: not kube.find("sj", "old"))
    for flags in ("", "--try 1"):
        assert "no such table" in Rondo(kube)(f"logs new {PLANNED} {flags}")
