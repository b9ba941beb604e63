"""The payroll example, by `plan` and by a Backfill with real pods."""

import json
from pathlib import Path

import pytest
import yaml

from tests.e2e.cli_support import Rondo
from tests.e2e.support import ApiError, backfill, eventually, scheduled_job
from tests.unit.cli.test_file_commands import rondo

BANK, PAYROLL = yaml.safe_load_all((Path(__file__).parents[2] / "examples/payroll.yaml").read_text())
YEAR = "2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z"
HOLIDAYS = ["2024-03-29", "2024-05-30", "2024-05-31", "2024-10-31", "2024-12-31"]
PAYDAYS = [f"2024-{month:02}-{day}" for month, day in enumerate((31, 29, 28, 30, 29, 28, 31, 30, 30, 30, 29, 30), 1)]


def bank(**spec):
    return BANK | {"spec": {"holidays": HOLIDAYS, "validThrough": "2024-12-31", **spec}}


def test_payroll_runs_on_the_last_working_day_of_each_month(kube, volume):
    for spec in ({"workdays": []}, {"holidays": ["2026-02-30"]}, {"validThrough": "9999-12-31"}):
        with pytest.raises(ApiError, match=f"spec.{next(iter(spec))}"):
            kube.apply(bank(**spec))
    fields = {name: PAYROLL["spec"][name] for name in ("timeZone", "calendar")}
    script = "echo $RONDO_DATE $RONDO_PREVIOUS_TIME >> /shared/log"
    payroll = scheduled_job("payroll", PAYROLL["spec"]["schedule"], script, volume=volume, **fields)
    planned = rondo("plan", "-f", "-", "--from", YEAR[0], "--to", YEAR[1], "-o", "json", given=[bank(), payroll])
    assert [each["plannedTime"][:10] for each in json.loads(planned.stdout)] == PAYDAYS

    kube.apply(payroll, backfill("year", "payroll", *YEAR, maxConcurrent=6))
    eventually(lambda: kube.condition("sj", "payroll", "Ready")["reason"], equals="CalendarNotFound")
    assert "CalendarNotFound" in Rondo(kube)("why payroll")
    kube.apply(bank(holidays=["2025-01-01"], validThrough="2025-12-31"))
    eventually(lambda: "begins after the range does" in kube.status("backfill", "year")["message"])
    assert (kube.status("backfill", "year")["phase"], kube.jobs("payroll")) == ("Pending", [])
    kube.apply(bank(validFrom="2024-01-01"))
    eventually(lambda: kube.status("backfill", "year")["phase"], equals="Complete", timeout=120)
    dates, previous = zip(*(line.split() for line in sorted(volume.lines())), strict=True)
    assert list(dates) == PAYDAYS
    assert [time[:13] for time in previous[1:]] == [f"{day}T09" for day in PAYDAYS[:-1]]
    assert kube.condition("sj", "payroll", "Ready")["reason"] == "CalendarExpired"
    assert kube.condition("calendar", "bank", "Healthy")["reason"] == "Expiring"
    assert "calendar/bank" in Rondo(kube)("list --trouble")

    kube.apply(bank(validThrough="2099-12-31"))
    eventually(lambda: kube.condition("sj", "payroll", "Ready")["status"], equals="True")
    eventually(lambda: kube.condition("calendar", "bank", "Healthy")["status"], equals="True")
    assert kube.status("sj", "payroll")["period"] == "Month"
