"""Edits of `businessDay` on the real clock. Every day is worked, so the N-th working day is the N-th of the month."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from rondo.api.calendar import Weekday
from tests.e2e.support import eventually, rfc3339, scheduled_job

CALENDAR = {"apiVersion": "rondo.dev/v1alpha1", "kind": "Calendar", "metadata": {"name": "bank"}}


def test_a_month_that_has_had_its_run_gets_no_second_and_one_that_has_not_keeps_it(kube, volume):
    # A zone in which it is about noon, so that today has a past and a future on any day of the month.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"
    today = datetime.now(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0)
    next_month = (today.replace(day=1) + timedelta(32)).replace(day=1)
    from_start, from_end = today.day, (today - next_month).days

    def manifests(name, hour, day):
        fields = {"timeZone": zone, "startAt": rfc3339(today.timestamp()), "catchUp": True}
        fields |= {"calendar": {"name": "bank", "businessDay": day}} if day else {}
        schedule = f"0 {hour} {'*' if day else today.day} * *"
        job = scheduled_job(name, schedule, "echo $RONDO_JOB >> /shared/log", volume=volume, **fields)
        tasks = [{"name": "a"}, {"name": "b", "after": ["a"]}]
        return job, job | {"kind": "Pipeline", "spec": job["spec"] | {"tasks": tasks}}

    def today_at(name):
        """The hours of what is still planned for today, by the job and by both tasks."""
        statuses = [kube.status("sj", each) for each in (name, f"{name}-a", f"{name}-b")]
        times = [datetime.fromisoformat(each.get("nextScheduleTime", "9999-01-01T00:00Z")) for each in statuses]
        hours = [(time - today) // timedelta(hours=1) for time in times if time < today + timedelta(1)]
        return hours, {len(each["history"]["schedules"]) for each in statuses}

    kube.apply(CALENDAR | {"spec": {"workdays": list(Weekday), "validThrough": "2099-12-31"}})
    cases = {  # the old hour, the new hour and day, and the hours that are still to come after the edit
        "paid": (6, 18, from_end, []),
        "removed": (6, 18, None, []),
        "stays": (18, 6, from_end, [18] * 3),
        "moves": (18, 20, from_end, [20] * 3),
    }
    kube.apply(*(body for name, (hour, *_) in cases.items() for body in manifests(name, hour, from_start)))
    ran = ["paid", "paid-a", "paid-b", "removed", "removed-a", "removed-b"]
    eventually(lambda: sorted(volume.lines()), equals=ran, timeout=120)
    for name in ("stays", "moves"):
        eventually(lambda name=name: today_at(name), equals=([18] * 3, {1}))

    kube.apply(*(body for name, (_, hour, day, _) in cases.items() for body in manifests(name, hour, day)))
    for name, (*_, hours) in cases.items():
        eventually(lambda name=name: today_at(name), equals=(hours, {2}))
    assert sorted(volume.lines()) == ran
