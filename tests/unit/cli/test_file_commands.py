import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from rondo.cli.main import COMMANDS, app, load_command
from tests.unit.manifests.builders import job
from tests.unit.manifests.test_migrate import cron_job

WAREHOUSE = Path(__file__).parents[3] / "examples/warehouse"
SHANGHAI = {"timeZone": "Asia/Shanghai"}
PAIR = job("report", "0 2,15 * * *", "ingest", **SHANGHAI), job("ingest", "0 12 * * *", **SHANGHAI)
ONE_DAY = "--from", "2026-03-03", "--to", "2026-03-04"


def rondo(*arguments, given=()):
    stdin = given if isinstance(given, str) else "\n".join(map(json.dumps, given))
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def test_plan_prints_a_table_in_the_jobs_zone_and_warns_apart():
    result = rondo("plan", "-f", "-", *ONE_DAY, given=PAIR)
    assert result.stdout.splitlines() == [
        "PLANNED (Asia/Shanghai)   JOB      EARLIEST START   WAITS FOR",
        "2026-03-03 02:00          report   12:00            ingest 12:00",
        "2026-03-03 12:00          ingest   on time          -",
        "2026-03-03 15:00          report   on time          ingest 12:00",
    ]
    assert (result.exit_code, result.stderr[:54]) == (0, "warning: default/report waits for upstream instances t")


def test_plan_prints_json_in_utc():
    result = rondo("plan", "-f", "-", "--from=2026-03-02T18:00:00Z", "--to=2026-03-03T04:00:00Z", "-ojson", given=PAIR)
    assert json.loads(result.stdout) == [
        {
            "namespace": "default",
            "job": "report",
            "plannedTime": "2026-03-02T18:00:00Z",
            "skipped": False,
            "outlook": "Runs",
            "reason": None,
            "earliestStart": "2026-03-03T04:00:00Z",
            "dependsOn": [{"namespace": "default", "job": "ingest", "plannedTime": "2026-03-03T04:00:00Z"}],
        }
    ]
    assert json.loads(rondo("plan", "-f", "-", *ONE_DAY, "-ojson", given=[job(schedule="@yearly")]).stdout) == []


@pytest.mark.parametrize(
    ("fields", "skipped", "hours"),
    [
        ({}, True, ["00", "08", "16"]),
        ({"onMissing": "Ignore"}, False, ["08", "16"]),
        ({"require": "Last"}, False, ["16"]),
    ],
)
def test_json_lists_only_what_is_waited_for(fields, skipped, hours):
    bodies = job("a", "@daily", {"name": "b", **fields}), job("b", "0 */8 * * *", startAt="2026-03-03T01:00:00Z")
    first = json.loads(rondo("plan", "-f", "-", *ONE_DAY, "-ojson", given=bodies).stdout)[0]
    assert (first["skipped"], [each["plannedTime"][11:13] for each in first["dependsOn"]]) == (skipped, hours)


def test_the_table_tells_the_two_passes_of_a_repeated_hour_apart():
    hourly = [job(schedule="@hourly", timeZone="Europe/Berlin")]
    table = rondo("plan", "-f", "-", "--from", "2026-10-25 02:00", "--to", "2026-10-25 03:00", given=hourly).stdout
    assert [line.split()[1] for line in table.splitlines()[1:]] == ["02:00+0200", "02:00+0100"]


@pytest.mark.parametrize(
    ("arguments", "given", "words"),
    [
        (["plan"], PAIR[:1], "<stdin>:1: ScheduledJob report: spec.dependsOn[0].name: no ScheduledJob default/ingest"),
        (["plan"], [cron_job()], "use rondo migrate"),
        (["plan", "--from", "03/04/2026"], PAIR, "--from: '03/04/2026' is not a time"),
        (["plan", "--time-zone", "CEST"], PAIR, "--time-zone: 'CEST' is not an IANA time zone"),
        (["plan", "-ojson"], [job("a", "* * * * *", "b", period="Day"), job("b", "* * * * *")], "more than 2,000,000"),
        (["validate"], "", "has no ScheduledJob"),
        (["validate"], "a: [", "<stdin>:2:1: not valid YAML"),
        (["migrate"], "", "found no CronJob"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(arguments, given, words):
    result = rondo(*arguments, "-f", "-", given=given)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert words in result.stderr


def test_validate_exits_by_what_it_found():
    doubtful = json.dumps(job())[:-1] + ', "kind": "ScheduledJob"}'
    assert rondo("validate", "-f", "-", given=PAIR[:1]).exit_code == 1
    assert rondo("validate", "-f", "-", "--partial", given=PAIR[:1]).exit_code == 0
    assert rondo("validate", "-f", "-", given=doubtful).exit_code == 0
    assert rondo("validate", "-f", "-", "--strict", given=doubtful).exit_code == 1


def test_the_default_namespace_must_be_a_name():
    assert rondo("validate", "-f", "-", "-n", "a,b", given=PAIR).exit_code == 2


def test_validate_warns_of_a_catch_up_that_the_operator_would_refuse():
    since_1970 = job(schedule="* * * * *", catchUp=True, startAt="1970-01-01T00:00:00Z")
    assert "choose a later startAt" in rondo("validate", "-f", "-", given=[since_1970]).stderr


def test_migrate_prints_what_it_can_convert_and_names_the_rest():
    stubborn = cron_job("@every 7m", metadata={"name": "stubborn"})
    result = rondo("migrate", "-f", "-", given=[cron_job(), stubborn, {"kind": "Secret"}])
    assert result.exit_code == 1
    assert "<stdin>:2: CronJob stubborn: not converted" in result.stderr
    assert "ignored the objects that are not CronJobs: 'Secret'" in result.stderr
    assert "- a: the schedule is now in UTC" in result.stderr
    assert "rondo kustomize DIR" in result.stderr
    assert rondo("validate", "-f", "-", given=result.stdout).stdout == "1 object checked: 0 errors, 0 warnings\n"


def test_the_warehouse_example_is_valid():
    result = rondo("validate", "--strict", "-f", *sorted(WAREHOUSE.iterdir()))
    assert (result.exit_code, result.output) == (0, "7 objects checked: 0 errors, 0 warnings\n")


@pytest.mark.parametrize(("start", "end", "hours"), [("03-28", "04-02", 23), ("10-24", "11-02", 25)])
def test_the_warehouse_example_plans_without_surprises_when_clocks_change(start, end, hours):
    result = rondo("plan", "-f", WAREHOUSE, "--from", f"2026-{start}", "--to", f"2026-{end}", "-o", "json")
    instances = json.loads(result.stdout)
    assert result.stderr == ""
    assert len({each["job"] for each in instances}) == 7
    assert all(each["earliestStart"] == each["plannedTime"] for each in instances)
    days = [each["dependsOn"] for each in instances if each["job"] == "daily-sales"]
    assert {sum(each["job"] == "clean-orders" for each in day) for day in days} == {24, hours}


@pytest.mark.parametrize("given", [PAIR, [job(schedule="@yearly")]])
def test_plan_prints_the_same_in_yaml(given):
    as_json, as_yaml = (rondo("plan", "-f", "-", *ONE_DAY, "-o", each, given=given).stdout for each in ("json", "yaml"))
    assert yaml.safe_load(as_yaml) == json.loads(as_json)


@pytest.mark.parametrize("command", ["validate", "plan", "migrate", "graph"])
def test_a_files_name_cannot_steer_the_terminal(command, tmp_path):
    (tmp_path / "\x1b]0;a\x07.yaml").write_text("a: [")
    told = rondo(command, "-f", tmp_path).stderr
    assert "not valid YAML" in told
    assert told.rstrip("\n").isprintable()


@pytest.mark.parametrize("name", [name for panel in COMMANDS.values() for name in panel])
def test_every_listed_command_loads(name):
    assert load_command(name).params
    assert f"Usage: rondo {name} " in CliRunner().invoke(app, [name, "-h"], prog_name="rondo").stdout


def test_help_and_plan_import_neither_kopf_nor_the_kubernetes_client():
    script = f"""
import sys
from rondo.cli.main import app
app(["--help"], standalone_mode=False)
assert "rondo.api" not in sys.modules
app(["plan", "-f", {str(WAREHOUSE)!r}], standalone_mode=False)
sys.exit(", ".join({{"kopf", "kubernetes"}} & set(sys.modules)) or None)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "daily-sales" in result.stdout
