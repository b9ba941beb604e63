import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import orjson
import pytest
import yaml
from prometheus_client import CollectorRegistry, Gauge, generate_latest

import rondo
from rondo.api.generate.reference import reasons_page
from rondo.api.reasons import Reason
from tests.produced_reasons import holders

SOURCE = Path(rondo.__file__).parent
ROOT = Path(__file__).parents[3]
KUBERNETES_OWN = {"Error"}
"""The kubelet's word for a container that failed, which stands in where the kubelet left it out."""


def test_a_member_is_named_for_its_value_and_explained():
    for name, reason in Reason.__members__.items():
        assert name == re.sub(r"\B(?=[A-Z])", "_", reason).upper()
        assert reason.meaning.endswith(".") and reason.cure[-1:] in ("", "."), name


def test_the_page_has_one_row_for_each_reason():
    rows = re.findall(r"^\| `(\w+)` \| ([^|]+) \| ([^|]*) \|$", reasons_page(""), re.MULTILINE)
    assert rows == [(reason, reason.meaning, reason.cure) for reason in Reason]


def as_label(reason):
    registry = CollectorRegistry()
    Gauge("up", "", ["reason"], registry=registry).labels(reason)
    return generate_latest(registry)


@pytest.mark.parametrize(
    "write",
    [
        str,
        "{:>12}".format,
        json.dumps,
        orjson.dumps,
        as_label,
        lambda reason: yaml.safe_dump([reason, {reason: reason}]),
        lambda reason: yaml.dump([reason, {reason: reason}], Dumper=yaml.CSafeDumper),
    ],
)
def test_a_reason_is_written_as_plain_text(write):
    assert write(Reason.JOB_LOST) == write("JobLost")


def spelled_out(source):
    """The reasons that a module writes as text: directly, as one of several choices, or through a variable."""
    nodes = list(ast.walk(ast.parse(source)))
    assignments = [(target, node.value) for node in nodes if isinstance(node, ast.Assign) for target in node.targets]
    positions = {(holder.__name__, position) for holder, _, position in HOLDERS}

    def texts(node, seen=()):
        match node:
            case ast.Constant(str(text)) if text and text not in KUBERNETES_OWN:
                yield text
            case ast.JoinedStr():
                yield ast.unparse(node)
            case ast.IfExp(_, body, orelse):
                yield from (*texts(body, seen), *texts(orelse, seen))
            case ast.BoolOp(_, parts) | ast.Tuple(parts) | ast.Call(ast.Name("clip"), parts):
                yield from (text for part in parts for text in texts(part, seen))
            case ast.Name(name) if name not in seen:
                values = (value for target, value in assignments if getattr(target, "id", None) == name)
                yield from (text for value in values for text in texts(value, (*seen, name)))

    for node in nodes:
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                yield from (
                    text for at, each in enumerate(arguments) if (name, at) in positions for text in texts(each)
                )
            case ast.keyword("reason" | "problem", value):
                yield from texts(value)
            case ast.Compare(ast.Attribute(attr="reason"), _, [other]):
                # Kubernetes' own reasons are compared as text.
                yield from (text for text in texts(other) if text in set(Reason))


HOLDERS = list(holders())


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ('Finding("Odd", "a message")', ["Odd"]),
        ('conditions.Event(f"Instance{state}", message)', ["f'Instance{state}'"]),
        ('instance._replace(reason="Odd" if odd else Reason.LATE)', ["Odd"]),
        ('Finding(clip(theirs or "Odd", 40))', ["Odd"]),
        ('ODD = "Odd"\nFinding(ODD)', ["Odd"]),
        ('one.reason in ("JobLost", "OOMKilled")', ["JobLost"]),
        ('Finding(Reason.LATE, "Late"), Finding(theirs.reason), Instance(reason="")', []),
    ],
)
def test_a_reason_that_is_spelled_out_is_found(source, found):
    assert list(spelled_out(source)) == found


def test_the_source_spells_out_no_reason():
    modules = {".".join(path.relative_to(SOURCE.parent).parts): path for path in SOURCE.rglob("*.py")}
    found = [(name, text) for name, path in modules.items() for text in spelled_out(path.read_text(encoding="utf-8"))]
    assert found == [], "use a member of rondo.api.reasons.Reason"


SAMPLE = """
from rondo.api.conditions import Event, Finding, condition
from rondo.workloads.pods import Pod
from rondo.api.reasons import Reason
from rondo.kinds.continuousjob.status_report import waiting_for

FAILED = Pod.model_validate({"metadata": {"name": "pod"}, "status": {"phase": "Failed"}})
AT_IMPORT = FAILED.failure()

def test_produced():
    assert waiting_for(FAILED).reason == "WaitingForPod"

def test_mentioned():
    assert Event(Reason.STRAY_POD, "").reason == "StrayPod"

def test_passed_on():
    assert condition((), "Ready", False, Finding(Reason.JOB_LOST), 1, 0).reason == "JobLost"
    assert condition((), "Ready", False, Finding("NodeLost"), 1, 0).reason == "NodeLost"
"""


def test_a_run_fails_on_the_reasons_that_rondo_did_not_give_in_a_test(tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--every-reason", "--numprocesses=1", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, "3 passed" in run.stdout) == (1, True), run.stdout + run.stderr
    assert set(Reason) - set(run.stdout.split()) == {Reason.WAITING_FOR_POD}
