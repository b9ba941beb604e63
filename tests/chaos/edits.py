"""Two Pipelines that are edited while no operator leads, and whose first tasks end before the next one does."""

import json
from contextlib import suppress

from tests.chaos.checker import Violation
from tests.e2e.support import eventually, scheduled_job
from tests.e2e.support.instances import time_of

_SCRIPT = """
echo "$RONDO_TASK $0" >> /shared/$RONDO_PIPELINE
while [ $RONDO_TASK = first ] && [ ! -e /shared/$RONDO_PIPELINE-go ]; do sleep 0.2; done
"""
_NOON = time_of("12:00")
_PATIENCE = 120


def edit_between_leaders(kube, volume, number, no_leader):
    """What is amiss. No operator runs within the context manager that `no_leader()` gives."""
    edited, paused = f"edited-{number}", f"paused-{number}"

    def pipeline(name, *tasks, **spec):
        day = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:59")}
        tasks = [{"name": "first", "args": ["old"]}, *({"after": ["first"], "args": ["old"], **one} for one in tasks)]
        return scheduled_job(name, "0 12 * * *", _SCRIPT, volume=volume, tasks=tasks, **day, **spec) | {
            "kind": "Pipeline"
        }

    def with_gate(body):
        body["spec"]["tasks"].append({"name": "gate", "external": True})
        return body

    def ran():
        return sorted(f"{name} {line}" for name in (edited, paused) for line in volume.lines(name))

    def expect(counts, lines):
        with suppress(AssertionError):
            eventually(lambda: [_counts(kube, name) for name in (edited, paused)], equals=counts, timeout=_PATIENCE)
        if ran() != sorted(lines):
            yield Violation("edit", f"after an edit between leaders, {ran()} ran, and not {sorted(lines)}")

    kube.apply(with_gate(pipeline(edited, {"name": "changed"}, {"name": "gated"})), pipeline(paused, {"name": "last"}))
    lines = [f"{edited} first old", f"{paused} first old"]
    eventually(ran, equals=lines, timeout=_PATIENCE)
    with no_leader():
        kube.apply(
            with_gate(
                pipeline(edited, {"name": "changed", "args": ["new"]}, {"name": "gated", "after": ["first", "gate"]})
            ),
            pipeline(paused, {"name": "last"}, suspend=True),
        )
        for name in (edited, paused):
            volume.write(f"{name}-go")
        for name in (edited, paused):
            eventually(
                lambda name=name: kube.jobs(f"{name}-first")[0]["status"].get("completionTime"), timeout=_PATIENCE
            )

    lines += [f"{edited} changed new"]
    found = list(expect(["2/4 succeeded, 2 waiting", "1/2 succeeded, 1 queued"], lines))
    if not found:
        request = {"id": "1", "action": "MarkSucceeded", "plannedTime": _NOON}
        kube.annotate("sj", f"{edited}-gate", "rondo.dev/request", json.dumps(request))
        kube.patch("rp", paused, {"spec": {"suspend": False}})
        found += expect(["4/4 succeeded", "2/2 succeeded"], [*lines, f"{edited} gated old", f"{paused} last old"])
    for name in (edited, paused):
        kube.delete("rp", name)
    return found


def _counts(kube, name):
    return kube.status("rp", name).get("lastRunTasks")
