"""A Pipeline with an approval and a weekly job, both on a Calendar, over past days that are let in one by one.

Which days are worked is written out here, so that the operator's own rules are not their own judge.
"""

import json
import time
from datetime import UTC, datetime

from tests.chaos.pods import DAY, HOUR, POOL, Expected, instance_template, lifetime, manifest
from tests.e2e.support import rfc3339, scheduled_job

PIPELINE, CALENDAR, PAYROLL = "sales", "bank", "payroll"
APPROVAL = f"{PIPELINE}-approve"
MONDAY = int(datetime(2018, 1, 1, tzinfo=UTC).timestamp())
"""Day 0."""
MOST_DAYS = 2800
_AT = 6 * HOUR
_AFTER = {"extract": [], "load": ["extract"], "approve": ["load"], "publish": ["approve"]}
_AFTER_WITHOUT_APPROVAL = {"extract": [], "load": ["extract"], "publish": ["load"]}
_RETRY_SECONDS = 2
_DAYS_PER_EDIT = 4


def _is_holiday(day):
    """Every other Wednesday."""
    return day % 14 == 2


def _is_extra(day):
    """Every fourth Saturday."""
    return day % 28 == 5


def _is_open(day):
    return (day % 7 in (0, 2, 4) or _is_extra(day)) and not _is_holiday(day)


def _date(day):
    return rfc3339(MONDAY + day * DAY)[:10]


class WorkingDays:
    def __init__(self, kube, volume, has_approval=True):
        self._kube, self._volume = kube, volume
        self._after = _AFTER if has_approval else _AFTER_WITHOUT_APPROVAL
        self._days = 0
        self._approved = set()

    def release(self, days):
        self._days += days
        self.apply()

    def apply(self):
        span = lifetime(MONDAY, MONDAY + self._days * DAY)
        template = instance_template(self._volume)
        weekly = {"calendar": {"name": CALENDAR, "ifClosed": "Next"}, **span}
        self._kube.apply(
            self._calendar(), self._pipeline(span), scheduled_job(PAYROLL, "0 6 * * 3", template=template, **weekly)
        )

    def approve(self):
        """Marks one instance that the operator says is ready for it, and writes that down as the task's pod would."""
        job = self._kube.find("sj", APPROVAL) or {"metadata": {}}
        status = job.get("status", {})
        if job["metadata"].get("annotations", {}).get("rondo.dev/request") and not _is_answered(job):
            return
        ready = {one["plannedTime"] for one in status.get("unstarted", ()) if one["reason"] == "AwaitingMark"}
        if planned := min(ready - self._approved, default=None):
            with (self._volume.path / "log").open("a") as log:
                log.writelines(f"{what} {APPROVAL} {planned} mark {int(time.time())}\n" for what in ("start", "end"))
            self._approved.add(planned)
            request = {"id": planned, "action": "MarkSucceeded", "plannedTime": planned}
            self._kube.annotate("sj", APPROVAL, "rondo.dev/request", json.dumps(request))

    def expected(self):
        days = range(self._days)
        closed = frozenset(MONDAY + day * DAY for day in days if not _is_open(day))
        times = [MONDAY + day * DAY + _AT for day in days if _is_open(day)]
        jobs = {
            f"{PIPELINE}-{task}": Expected(
                1, {t: [(f"{PIPELINE}-{one}", t) for one in after] for t in times}, closed_days=closed
            )
            for task, after in self._after.items()
        }
        jobs[f"{PIPELINE}-load"] = jobs[f"{PIPELINE}-load"]._replace(
            tries={t: 2 for t in times if "-05T" in rfc3339(t)}, delay=_RETRY_SECONDS, is_pooled=True
        )
        # After a Wednesday that is a holiday, the next working day is the Friday.
        paydays = [day for day in days if (day % 7 == 2 and not _is_holiday(day)) or _is_holiday(day - 2)]
        return jobs | {PAYROLL: Expected(1, {MONDAY + day * DAY + _AT: [] for day in paydays}, closed_days=closed)}

    def _calendar(self):
        """A holiday far ahead comes and goes, so that the jobs are planned anew while they run."""
        coming = ["2098-01-01"] * (self._days // _DAYS_PER_EDIT % 2)
        return manifest(
            "Calendar",
            CALENDAR,
            workdays=["Mon", "Wed", "Fri"],
            holidays=[*map(_date, filter(_is_holiday, range(MOST_DAYS))), *coming],
            extraWorkdays=[*map(_date, filter(_is_extra, range(MOST_DAYS)))],
            validThrough="2098-12-31",
        )

    def _pipeline(self, span):
        def job_template(failing=None):
            return {"spec": {"backoffLimit": 0, "template": instance_template(self._volume, failing)}}

        retry = {"limit": 1, "initialSeconds": _RETRY_SECONDS}
        own = {
            "load": {"jobTemplate": job_template('*-05T*" 1"'), "retry": retry, "pool": POOL},
            "approve": {"external": True},
            "publish": {"successfulJobsHistoryLimit": 0},
        }
        return manifest(
            "Pipeline",
            PIPELINE,
            schedule="0 6 * * *",
            calendar={"name": CALENDAR},
            jobTemplate=job_template(),
            tasks=[{"name": task, "after": after, **own.get(task, {})} for task, after in self._after.items()],
            **span,
        )


def _is_answered(job):
    asked = json.loads(job["metadata"]["annotations"]["rondo.dev/request"])["id"]
    return any(answer["id"] == asked for answer in job["status"].get("requests", ()))
