"""Scenarios that are made by hand for the planted bugs. The seed still decides how pods end and when people act."""

from rondo.api.base import parse_instant

BEHIND = {"startAt": "2026-03-01T00:00:00Z", "catchUp": True}  # by four planned times


def job(**fields):
    timing = {"schedule": "*/3 * * * *", "timeZone": "UTC", "period": None, "catchUp": False}
    unset = dict.fromkeys(("startAt", "endAt", "startingDeadlineSeconds", "dueAfterSeconds"))
    one_by_one = {"concurrencyPolicy": "Queue", "maxConcurrent": 1, "dependsOnPrevious": False, "dependsOn": []}
    return timing | unset | one_by_one | fields


def reads(name, **fields):
    rules = {"rule": "Nearest", "require": "All", "onFailure": "Wait", "onMissing": "Wait", "onRerun": "Report"}
    return {"dependsOn": [{"name": name, "namespace": "north", **rules, **fields}]}


def edits(*habits, **fields):
    spec = {"schedule": "*/3 * * * *", "period": None, **fields}
    return {"has_pipeline": True, "habits": habits, "pipeline_spec": spec}


def runs_of(*tasks, **fields):
    named = [{"name": f"t{index}", **task} for index, task in enumerate(tasks)]
    spec = {"tasks": named, "maxActiveRuns": 1, "retry": {"limit": 0}, **fields}
    return {"has_pipeline": True, "steers_runs": True, "pipeline_spec": spec}


_OPTIONS = (
    *("has_stream", "has_retries", "has_pools", "has_notifier", "has_parameters", "has_approval", "two_step_start"),
    *("has_pipeline", "steers_runs", "has_items", "has_values", "has_child_runs", "only_reruns", "only_corrections"),
    *("has_standby", "has_calendar", "reruns_tasks_often"),
)
# One job that runs every three minutes. Nothing fails, and nobody does anything.
QUIET = dict.fromkeys(_OPTIONS, False) | {
    "pace": 0,
    "start": parse_instant("2026-03-01T00:10:30Z"),
    "jobs": [job()],
    "habits": (),
    "chances": {},
    "timed_faults": [],
    "lags": (0.02,),
    "failure_rate": 0,
    "slow_pod_rate": 0,
}
A_CHAIN = {"jobs": [job(), job(**reads("a"))]}
ON_WORKING_DAYS = {"pace": 2, "has_calendar": True, "jobs": [job(schedule="0 9 * * *", calendar={"name": "bank"})]}
A_FLAKY_JOB = {"failure_rate": 0.5}
A_TOLD_JOB = {"has_notifier": True, "failure_rate": 0.7}
READS_AN_HOUR = {"jobs": [job(**BEHIND), job(**reads("a", rule="Window", window={"unit": "Hour"}))]}
RETRY = {"limit": 2, "initialSeconds": 20, "factor": 2, "maxSeconds": 600}
A_RETRIED_JOB = {"has_retries": True, "failure_rate": 0.8, "jobs": [job(retry=RETRY)]}
SLOW_EDITS = {"racing user": 0.1, "refused write": 0.4}
HANDS_ON_A_VALUE = runs_of({"outputs": ["OF_t0"]}, {"after": ["t0"], "inputs": ["OF_t0"]})
_APPROVED = {}, {"after": ["t0"], "external": True}
APPROVED_RUNS = runs_of(*_APPROVED) | {"ticks_a_visit": 0.2}
APPROVED_MANUAL_RUNS = APPROVED_RUNS | runs_of(*_APPROVED, schedule="@yearly")
LATE_WRITES = {"chances": {"write after its timeout": 0.3}, "jobs": [job(successfulJobsHistoryLimit=0)]}
REPLACED_JOBS = {"slow_pod_rate": 0.7, "jobs": [job(concurrencyPolicy="Replace")]}
REPLACED_IN_A_POOL = REPLACED_JOBS | {
    "has_pools": True,
    "jobs": [job(concurrencyPolicy="Replace", pool="warehouse")] * 3,
}
_LENIENT = {"onMissing": "Ignore", "onFailure": "Wait"}
_NEXT_OF_SIDE = {"name": "side", "rule": "Window", "window": {"unit": "Hour", "shiftMinutes": 120}, **_LENIENT}
WAITS_FOR_A_LATER_RUN = runs_of({}, {"after": ["t0"], "dependsOn": [_NEXT_OF_SIDE]}) | {
    "pace": 1,
    "side_spec": {"dependsOn": [{"name": "flow-t0", "rule": "Nearest", **_LENIENT}]},
}
