"""The commands and the pages, on an archive of what the real reconcilers wrote, and on the stored format's fixture."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rondo.api.names import Key
from rondo.api.resources import PIPELINES, RUNS, SCHEDULED_JOBS
from rondo.archive import layout
from rondo.archive.homes import readable_homes
from rondo.archive.patience import PatientStore, Troubles
from rondo.archive.reading import Archive, is_archive
from rondo.archive.records import RecordCopy
from rondo.archive.store import ArchiveStore
from rondo.cli.trend import tell_trend
from rondo.client.explain.archived_tries import with_archived
from rondo.client.explain.instances import InstanceView, Status
from rondo.client.explain.record.links import checked_link, logs_link
from rondo.errors import InputError
from rondo.history.record import RecordedTry
from rondo.workloads.pod_logs import oldest_first
from tests.unit.cli.paper_cluster import PaperCluster
from tests.unit.kinds.pipeline.support import task

FIXTURE = Path(__file__).parents[2] / "stored" / "archive"
FIXTURE_HOME = "v1/test-45ca5a/0b6f3c52-7d1e-4a89-9c34-e5a2d8f17b60"


def copy_records(rondo, folder, uid="first"):
    async def copy():
        store = PatientStore(ArchiveStore(folder.as_uri()), Troubles())
        await store.put(layout.MARKER, b"{}")
        records = RecordCopy(store, 90 * 86400)
        writing = asyncio.create_task(records.run())
        for (kind, _), body in rondo.world.objects.items():
            if take := {SCHEDULED_JOBS: records.job_changed, RUNS: records.run_changed}.get(kind):
                take(f"v1/default/{uid}", body)
        await records.written()
        writing.cancel()

    asyncio.run(copy())


def forget(rondo, *kinds):
    for kind, key in list(rondo.world.objects):
        if kind in kinds:
            del rondo.world.objects[kind, key]


def test_history_and_runs_reach_past_what_the_cluster_keeps(monkeypatch, tmp_path):
    monkeypatch.setattr("rondo.history.record.KEPT_RUNS", 2)
    rondo, flag = PaperCluster(monkeypatch, task("a"), runsHistoryLimit=1), f"--archive {tmp_path.as_uri()}"
    for hour in range(1, 8):
        rondo.until(f"0{hour}:{hour:02}")
        rondo.finish("a", failed=hour == 1)
        rondo.until(f"0{hour}:30")
        copy_records(rondo, tmp_path)
    assert (len(rondo.json("history p-a")["runs"]), len(rondo.json("runs p"))) == (2, 2)
    assert "no longer holds" in rondo("history p-a")

    def check():
        tries = rondo.json(f"history p-a {flag}")["runs"]
        assert [each["plannedTime"][11:13] for each in tries] == ["07", "06", "05", "04", "03", "02", "01"]
        assert [each["state"] for each in rondo.json(f"history p-a 2026-03-03T01:00:00Z {flag}")["runs"]] == ["Failed"]
        for command in ("runs p", "runs"):
            assert [each["state"] for each in rondo.json(f"{command} {flag}")] == ["Failed"] + ["Succeeded"] * 6
        for command in ("runs p", "history p-a"):
            shown = rondo(f"{command} {flag}")
            assert re.search(r"The 6 successful runs since 2026-03-03 .*: 3m(\ds)? -> 6m(\ds)?\.", shown), shown
            assert "no longer holds" not in shown

    check()
    assert [each.get("archived", False) for each in rondo.json(f"runs p {flag}")] == [False, *[True] * 5, False]
    forget(rondo, PIPELINES, SCHEDULED_JOBS, RUNS)
    check()
    assert "has no ScheduledJob p-b" in rondo(f"history p-b {flag}", code=1)


def test_an_archive_that_is_mistyped_or_away_is_not_taken_for_an_empty_one(monkeypatch, tmp_path):
    rondo = PaperCluster(monkeypatch, task("a"))
    assert "there is no archive at" in rondo(f"runs p --archive {tmp_path.as_uri()}", code=1)
    assert "warning: the archive cannot be read" in rondo(f"runs p --archive {tmp_path.as_uri()}/away")


@pytest.mark.parametrize("url", ["/logs", "file://logs", "https://example.com/a", "s3://", "s3://id:hunter2@bucket"])
def test_other_addresses_are_refused_without_being_repeated(url):
    with pytest.raises(InputError, match=r"^write the archive's address as [^2]*$"):
        ArchiveStore(url)


@pytest.mark.parametrize("name", ["..", "../other", "a/../../other", "", "a%2Fb"])
async def test_no_name_reaches_another_namespace(name):
    store = ArchiveStore(FIXTURE.as_uri())
    for read in (
        readable_homes(store, None, name),
        *(each(name) for each in (Archive(store, ["v1/a/first"]).tries, Archive(store, ["v1/a/first"]).run)),
    ):
        with pytest.raises(InputError, match="not a valid name"):
            await read


async def test_version_1_as_a_real_cluster_wrote_it_is_read_whole():
    archive = Archive(ArchiveStore(FIXTURE.as_uri()), [FIXTURE_HOME])
    assert await is_archive(ArchiveStore(FIXTURE.as_uri()))
    run = await archive.run("ticket")
    assert (run.spec.pipeline, run.status.phase, run.status.tasks[0].try_number) == ("sales", "Failed", 2)
    assert await archive.runs("sales") == [run]
    tries = [(each.try_number, each.exit_code, each.retried) for each in await archive.tries("sales-load")]
    assert tries == [(1, 1, True), (2, 1, False)]
    pods = oldest_first(await archive.pods(SCHEDULED_JOBS, "sales-load", run.planned))
    logs = [chunk for pod in pods async for chunk in archive.log(pod, "main")]
    assert logs == [b"try 1: no <table> orders\n", b"try 2: no <table> orders\n"]
    files = [file.relative_to(FIXTURE).as_posix() for file in FIXTURE.rglob("*") if file.is_file()]
    assert [name for name in files if not layout.OWN_FILE.fullmatch(name)] == [layout.MARKER]


def test_a_deleted_namesakes_tries_count_only_where_the_job_has_none():
    def tried(planned, start):
        times = {"planned_time": planned, "started_at": start, "finished_at": start + 1}
        return RecordedTry(number=1, state="Failed", reason="Error", **times)

    own, superseded, only = tried(60, 1000), tried(60, 100), tried(120, 200)
    assert with_archived([own], [superseded, only, own], created_at=900) == [own, only]


def test_one_slow_night_is_no_trend_and_a_few_runs_give_none(capsys):
    tell_trend((day * 86400, day * 86400 + 60) for day in range(5))
    assert capsys.readouterr().err == ""
    tell_trend((day * 86400, day * 86400 + (9999 if day == 4 else 60)) for day in range(6))
    assert capsys.readouterr().err.endswith(": 1m -> 1m.\n")


def test_a_link_is_filled_in_when_no_pod_is_left_and_keeps_other_braces():
    key, template = Key("team", "report"), 'https://l/?q={"p":"{namespace}/{job}/{pod}"}&a={from}&b={toMs}'
    ended = InstanceView(key, 0, Status.FAILED, job="report-1-abc", started_at=120, finished_at=180)
    filled = 'https://l/?q={"p":"team/report/report-1-abc"}&a=1970-01-01T00%3A01%3A00Z&b=240000'
    assert logs_link(checked_link(template), key, [], ended, 999) == filled
    assert logs_link(template, key, [], InstanceView(key, 0, Status.WAITING), 999) is None
    for wrong, words in (("javascript:alert(1)", "not an address"), ("https://l/{pods}", "there is no {pods}")):
        with pytest.raises(InputError, match=words):
            checked_link(wrong)


def test_the_operator_does_not_import_the_storage_library():
    script = (
        "import sys, rondo.cli.main, rondo.runtime.main; rondo.cli.main.load_command('operator'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert ("kopf" in modules, "obstore" in modules) == (True, False)
