"""Starts a cluster, runs at least 500 instances on it through at least 60 faults, and checks what the pods wrote."""

import argparse
import json
import secrets
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.chaos import planted
from tests.chaos.replicas import RONDO
from tests.chaos.run import SHORT, long_plan, run_chaos
from tests.cluster import ApiError, start_cluster
from tests.cluster.install import install_crds
from tests.e2e.support import Volume
from tests.e2e.support.namespaces import create_namespace

_LEAST_INSTANCES, _LEAST_FAULTS = 500, 60
_MOST_FAULTS = 1000
_KEPT = ("scheduledjobs", "continuousjobs", "backfills", "pipelines", "pools", "notifiers", "jobs", "pods", "events")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000), help="default: a new one")
    parser.add_argument("--planted", action="store_true", help="run the short form on an operator with planted bugs")
    parser.add_argument("--faults", type=int, default=68, metavar="N", help="how many must take effect; default: 68")
    options = parser.parse_args()
    if not _LEAST_FAULTS <= options.faults <= _MOST_FAULTS:
        parser.error(f"--faults must be from {_LEAST_FAULTS} to {_MOST_FAULTS}")
    seed, plan, program = options.seed, long_plan(options.faults), RONDO
    if options.planted:
        plan, program = SHORT, (sys.executable, "-m", planted.__name__)
    folder = Path(tempfile.mkdtemp(prefix="rondo-chaos-"))
    print(f"seed {seed}; the logs are in {folder}, which stays if the run fails", flush=True)
    with start_cluster() as cluster:
        install_crds(cluster)
        kube, volume, began = create_namespace(cluster, "chaos"), Volume(cluster), time.monotonic()
        try:
            report = run_chaos(kube, volume, plan, seed, folder, partial(print, flush=True), program)
        finally:
            _keep_evidence(kube, volume, folder)

    print(f"\nseed {seed}, {time.monotonic() - began:.0f} s, {report.processes} operator processes")
    print(f"{report.instances.total()} instances: {_tally(report.instances)}")
    print(f"{report.retries} retries, {report.notices} notices, {report.marks} marks of the external task")
    print(f"{report.stream_pods} pods of the ContinuousJob")
    print(f"{report.faults.total()} faults took effect: {_tally(report.faults)}")
    for violation in report.violations:
        print(f"VIOLATION {violation.promise}: {violation.detail}")
    print(f"{len(report.violations)} violations")
    for repeat in report.repeats_by_kubernetes:
        print(f"The Job controller lost a reply and created a second pod, as the guarantees allow: {repeat.detail}")
    if options.planted:
        missed = planted.PROMISES - {violation.promise for violation in report.violations}
        print(f"planted bugs that were missed: {', '.join(sorted(missed)) or 'none'}")
        return int(bool(missed))
    if report.instances.total() < _LEAST_INSTANCES or report.faults.total() < options.faults:
        print(f"That is too little to go by: it takes {_LEAST_INSTANCES} instances and {options.faults} faults")
        return 1
    if not report.violations:
        shutil.rmtree(folder)
    return int(bool(report.violations))


def _keep_evidence(kube, volume, folder):
    """The cluster takes its own files with it. The API server comes last, since it may be what has failed."""
    for name, kept in (("log", "pods.log"), ("notices", "notices.log")):
        (folder / kept).write_text("".join(f"{line}\n" for line in volume.lines(name)))
    with suppress(FileNotFoundError):
        shutil.copytree(kube.cluster.directory / "logs", folder / "cluster")
    with suppress(ApiError):
        (folder / "namespace.txt").write_text(kube.describe())
        for kind in _KEPT:
            (folder / f"{kind}.json").write_text(json.dumps(kube.list(kind), indent=1))


def _tally(counts):
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


if __name__ == "__main__":
    sys.exit(main())
