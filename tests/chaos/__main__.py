"""Starts a cluster, runs jobs and Pipelines on it through faults, and checks what the pods wrote."""

import argparse
import compileall
import json
import secrets
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import rondo
from tests.chaos import planted
from tests.chaos.replicas import RONDO
from tests.chaos.run import SHORT, long_plan, run_chaos
from tests.chaos.story_manifests import LOG
from tests.cluster import ApiError, start_cluster
from tests.cluster.install import install_crds
from tests.e2e.support import Volume
from tests.e2e.support.namespaces import create_namespace

_LEAST_FAULTS, _MOST_FAULTS = 25, 1000
_LEAST_PODS, _LEAST_PODS_PER_FAULT = 500, 2.5
_KEPT = (
    *("scheduledjobs", "continuousjobs", "backfills", "pipelines", "runs", "pools", "notifiers"),
    *("jobs", "pods", "events"),
)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000), help="default: a new one")
    parser.add_argument("--planted", action="store_true", help="run the short form on an operator with planted bugs")
    parser.add_argument("--faults", type=int, default=200, metavar="N", help="how many must take effect; default: 200")
    options = parser.parse_args()
    if not _LEAST_FAULTS <= options.faults <= _MOST_FAULTS:
        parser.error(f"--faults must be from {_LEAST_FAULTS} to {_MOST_FAULTS}")
    seed, plan, program = options.seed, long_plan(options.faults), RONDO
    if options.planted:
        plan, program = SHORT, (sys.executable, "-m", planted.__name__)
    compileall.compile_dir(rondo.__path__[0], quiet=1)  # or each of a hundred processes might do so for itself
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
    print(f"{report.story_pods} pods of Runs with repairs. In play, in each equal part of the faults:")
    for name, counts in report.in_play.items():
        print(f"  {name:32}{''.join(f'{count:5}' for count in counts)}")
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
    if lacking := shortfalls(report, options.faults):
        print(f"That is too little to go by: it takes {', '.join(lacking)}")
        return 1
    if not report.violations:
        shutil.rmtree(folder)
    return int(bool(report.violations))


def shortfalls(report, faults):
    least = min(_LEAST_PODS, int(_LEAST_PODS_PER_FAULT * faults))
    lacking = [f"{name} in every part" for name, counts in report.in_play.items() if not min(counts, default=0)]
    lacking += [f"{least} pods"] * (report.instances.total() + report.story_pods < least)
    return lacking + [f"{faults} faults"] * (report.faults.total() < faults)


def _keep_evidence(kube, volume, folder):
    """The cluster takes its own files with it. The API server comes last, since it may be what has failed."""
    for name, kept in (("log", "pods.log"), ("notices", "notices.log"), (LOG, "stories.log")):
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
