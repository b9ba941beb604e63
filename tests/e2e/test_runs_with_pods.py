"""A run is one thing, whatever started it. The cases run side by side, and are judged by what their pods wrote."""

import json
from itertools import groupby, product

from tests.e2e.cli_support import Rondo
from tests.e2e.support import backfill, eventually
from tests.e2e.support.instances import NEVER_SOON
from tests.e2e.support.pipelines import manual_run, pipeline
from tests.e2e.support.release import may, series

FIRST, SECOND = "2026-03-01T00:00:00Z", "2026-03-02T00:00:00Z"
TRIGGERS = ("schedule", "backfill", "manual")
# The phase of the Run, the states of delta and join, and what the pods write between renting and giving back.
ENDINGS = {
    "success": ("Succeeded", "Succeeded", "Succeeded", ["delta", "join"]),
    "failure": ("Failed", "Failed", "Waiting", ["delta"]),
    "cancel": ("Cancelled", "Cancelled", "Cancelled", ["delta"]),
    "timeout": ("Failed", "Failed", "Cancelled", ["delta"]),
}
RENTAL = """
[ $RONDO_TASK = full ] && exit 99
echo $RONDO_TASK >> /shared/$RONDO_PIPELINE
[ $RONDO_TASK = delta ] || exit 0
until [ -e /shared/go-${RONDO_PIPELINE%-*} ]; do sleep 1; done
[ ${RONDO_PIPELINE%-*} != failure ]
"""
TASKS = [
    {"name": "rent"},
    {"name": "full", "after": ["rent"]},
    {"name": "delta", "after": ["rent"]},
    {"name": "join", "after": ["full", "delta"], "onSkip": "Join"},
    {"name": "give-back", "after": ["join"], "teardownOf": "rent"},
]


def backfills(name, tasks, start, end):
    return [backfill(f"{name}-{task['name']}", f"{name}-{task['name']}", start, end) for task in tasks]


def test_what_a_run_rents_is_given_back_however_it_ends(kube, operator, volume):
    cases = {f"{ending}-{trigger}": (ending, trigger) for ending, trigger in product(ENDINGS, TRIGGERS)}

    def runs():
        return {run["spec"]["pipeline"]: run for run in kube.list("runs")}

    def standing(run):
        tasks = {task["name"]: task["state"] for task in run["status"]["tasks"]}
        return run["status"]["trigger"].lower(), run["status"]["phase"], tasks

    for name, (_, trigger) in cases.items():
        lifetime = {"catchUp": True, "startAt": FIRST, "endAt": SECOND} if trigger == "schedule" else {}
        schedule = NEVER_SOON if trigger == "manual" else "0 0 1 3 *"
        kube.apply(pipeline(name, schedule, RENTAL, volume, TASKS, skipExitCode=99, **lifetime))
        if trigger != "schedule":
            kube.apply(*([manual_run(name, name)] if trigger == "manual" else backfills(name, TASKS, FIRST, SECOND)))
    eventually(lambda: any(volume.lines(name) for name in cases))
    operator.kill()
    operator.start()

    def have_branched():
        return all(volume.lines(name) and standing(run)[2]["full"] == "Skipped" for name, run in runs().items())

    eventually(lambda: all(len(volume.lines(name)) == 2 for name in cases) and have_branched(), timeout=240)
    for name, run in runs().items():
        if cases[name][0] == "cancel":
            kube.patch("run", run["metadata"]["name"], {"spec": {"cancel": True}})
        elif cases[name][0] == "timeout":
            kube.patch("rp", name, {"spec": {"runTimeoutSeconds": 1}})
    volume.write("go-success")
    volume.write("go-failure")
    eventually(lambda: any("give-back" in volume.lines(name) for name in cases))
    operator.kill()
    operator.start()

    for name, (ending, trigger) in cases.items():
        phase, delta, join, written = ENDINGS[ending]
        tasks = {"rent": "Succeeded", "full": "Skipped", "delta": delta, "join": join, "give-back": "Succeeded"}
        eventually(lambda name=name: standing(runs()[name]), equals=(trigger, phase, tasks), timeout=240)
        assert volume.lines(name) == ["rent", *written, "give-back"], name
        assert (runs()[name]["status"]["reason"] == "RunTimeout") == (ending == "timeout")
    assert len(kube.list("runs")) == len(cases)


def test_a_months_backfill_beside_live_runs_has_one_run_under_way_at_a_time(kube, operator, volume):
    tasks = [{"name": "extract"}, {"name": "load", "after": ["extract"]}]
    note = 'echo "$RONDO_TRIGGER $RONDO_PLANNED_TIME $RONDO_TASK {}" >> /shared/log'
    script = f"{note.format('begins')}; {note.format('ends')}"
    schedule = "0 0 * * SUN,WED"  # eight times in February, since each pod takes seconds
    live = {"catchUp": True, "startAt": FIRST}

    def has_begun(count):
        return eventually(lambda: len(volume.lines()) >= 4 * count, timeout=240)

    kube.apply(pipeline("sales", schedule, script, volume, tasks, **live, endAt=SECOND))
    kube.apply(*backfills("sales", tasks, "2026-02-01T00:00:00Z", FIRST))
    has_begun(2)
    for gauge in ("active", "queued"):
        eventually(
            lambda gauge=gauge: series(operator.http("/metrics"), f"rondo_pipeline_{gauge}_runs", name="sales")[0]
        )
    kube.apply(pipeline("sales", schedule, script, volume, tasks, **live, endAt="2026-03-09T00:00:00Z"))
    kube.apply(manual_run("by-hand", "sales"))
    has_begun(3)
    operator.kill()
    operator.start()
    has_begun(12)

    lines = [line.split() for line in volume.lines()]
    stretches = [(run, [" ".join(line[2:]) for line in its]) for run, its in groupby(lines, key=lambda line: line[:2])]
    whole_run = ["extract begins", "extract ends", "load begins", "load ends"]
    assert [steps for _, steps in stretches] == [whole_run] * 12
    triggers = [trigger for (trigger, _), _ in stretches]
    assert [triggers.count(each) for each in TRIGGERS] == [3, 8, 1]
    assert len({tuple(run) for run, _ in stretches}) == 12
    assert triggers[-1] == "backfill", "live runs go before a Backfill's"


def test_an_account_that_may_only_create_runs_starts_one_and_one_command_finishes_it(kube, operator, volume):
    script = "echo $RONDO_TASK $MODE >> /shared/log; [ $RONDO_TASK != load ] || [ -e /shared/mended ]"
    tasks = [{"name": "extract"}, {"name": "load", "after": ["extract"]}, {"name": "report", "after": ["load"]}]
    kube.apply(pipeline("sales", NEVER_SOON, script, volume, tasks, parameters=[{"name": "MODE", "default": "delta"}]))
    kube.kubectl("create", "serviceaccount", "ci")
    kube.kubectl("create", "role", "ci", "--verb=create,get,list,watch", "--resource=runs.rondo.dev")
    kube.kubectl("create", "rolebinding", "ci", "--role=ci", f"--serviceaccount={kube.namespace}:ci")
    account = f"system:serviceaccount:{kube.namespace}:ci"
    eventually(lambda: may(kube, account, "create", "runs.rondo.dev"))
    assert not may(kube, account, "get", "pipelines.rondo.dev")

    def ci(*arguments, stdin=""):
        return kube.kubectl(f"--as={account}", *arguments, stdin=stdin)

    ci("create", "--filename=-", stdin=json.dumps(manual_run("ticket", "sales", parameters={"MODE": "full"})))
    ci("wait", "run/ticket", "--for=condition=Failed", "--timeout=90s")
    operator.kill()
    volume.write("mended")
    operator.start()
    Rondo(kube)("rerun run/ticket --reprocess Failed")
    ci("wait", "run/ticket", "--for=condition=Complete", "--timeout=90s")
    assert volume.lines() == ["extract full", "load full", "load full", "report full"]
    assert [run["metadata"]["name"] for run in kube.list("runs")] == ["ticket"]
