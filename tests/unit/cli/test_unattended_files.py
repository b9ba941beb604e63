"""The commands on files, for parameters and for jobs without a schedule. And flags that need no cluster to be wrong."""

import pytest

from tests.unit.cli.test_file_commands import ONE_DAY, rondo
from tests.unit.manifests.builders import backfill, job

MODE = {"name": "MODE", "default": "a", "allowed": ["a", "b"]}
TOOL = job("tool", None)


def test_a_job_without_a_schedule_is_valid_drawn_and_not_planned():
    given = TOOL, job("daily")
    assert rondo("validate", "--strict", "-f", "-", given=given).stdout == "2 objects checked: 0 errors, 0 warnings\n"
    assert rondo("graph", "-f", "-", given=given).stdout.splitlines() == ["daily  @daily", "tool  on request"]
    result = rondo("plan", "-f", "-", *ONE_DAY, given=given)
    assert [line.split()[2] for line in result.stdout.splitlines()[1:]] == ["daily"]
    assert result.stderr == "note: these jobs are not in the plan, because they have no schedule: tool\n"


@pytest.mark.parametrize(
    ("command", "given", "words"),
    [
        ("validate", [TOOL, job("a", "@daily", "tool")], "spec.dependsOn[0].name: default/tool has no planned times"),
        ("plan", [TOOL, job("a", "@daily", "tool")], "spec.dependsOn[0].name: default/tool has no planned times"),
        ("validate", [job(parameters=[MODE, MODE])], "spec.parameters[1].name: MODE is declared twice"),
        ("validate", [job(parameters=[MODE | {"default": "c"}])], "spec.parameters[0].default: MODE cannot be 'c'"),
        ("validate", [job(parameters=[MODE]), backfill(parameters={"MOD": "a"})], "did you mean MODE?"),
    ],
)
def test_what_the_operator_would_refuse_is_an_error(command, given, words):
    result = rondo(command, "-f", "-", given=given)
    assert result.exit_code == 1
    assert words in result.output


@pytest.mark.parametrize(
    "command",
    [
        "run-now a",
        "rerun a last",
        "backfill a --from 2026-03-01",
        "cancel a last",
        "mark-succeeded a last",
        "suspend a",
        "resume a",
    ],
)
def test_a_note_past_the_limit_is_refused_before_any_cluster_is_asked(command, tmp_path):
    result = rondo(*command.split(), "--note", "x" * 201, "--kubeconfig", tmp_path / "absent")
    assert result.exit_code == 2
    assert "201 characters" in result.output
