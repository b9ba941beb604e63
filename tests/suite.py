"""`make test`: every check and test. What mostly waits runs beside the rest."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO

from tests.cluster import Cluster, HarnessError, start_cluster
from tests.cluster.image import BUILD_NEEDS, build_image
from tests.cluster.install import install_crds
from tests.cluster.machine import choose_provider
from tests.cluster.native.cluster import CONTROL_PLANE_NEEDS, NODE_NEEDS
from tests.cluster.programs import ROOT, install, install_from_debian

# Installed ahead, so that no test finds one half unpacked by another.
TEST_PROGRAMS = ("chromium", "jq", "lua5.4", "promtool", "helm", "helm3", "kustomize")
# End-to-end tests mostly wait, so there are more workers than cores. The exclusive ones start their own cluster.
_BEYOND_UNIT = "pytest --ignore=tests/unit --durations=15"
_CORE = (
    "tests/e2e/test_schema.py tests/e2e/test_demo.py tests/e2e/test_scheduled_dependencies.py"
    " tests/e2e/test_backfill.py::test_a_backfill_ends_failed_or_complete"
    " tests/e2e/test_harness.py::test_the_cluster_runs_the_version_that_was_asked_for"
)
PHASES = {
    "lint": {
        "ruff check": "ruff check",
        "ruff format": "ruff format --check",
        "biome": "node_modules/.bin/biome ci --error-on-warnings",
        "mypy": "mypy",
        "mypy on the harness": "mypy --package tests.cluster --module tests.suite",
        "layers": "lint-imports",
        "generated files": "python -m rondo.api.generate --check",
    },
    "unit": {
        "unit tests": "pytest tests/unit -m 'not long' --every-reason --numprocesses=2 --dist=worksteal --durations=5"
    },
    "e2e": {"end-to-end tests": f"{_BEYOND_UNIT} -m 'not exclusive and not long' --dist=worksteal --numprocesses=5"},
    "exclusive": {"exclusive tests": f"{_BEYOND_UNIT} -m 'exclusive and not long'"},
    "long": {
        "long unit tests": "pytest tests/unit -m long --numprocesses=2 --dist=worksteal",
        "long end-to-end tests": f"{_BEYOND_UNIT} -m 'long and not exclusive'",
        "long exclusive tests": f"{_BEYOND_UNIT} -m 'long and exclusive'",
    },
    "helm": {"Helm 3 and 4": "pytest tests/e2e/test_helm_versions.py"},
    "dashboard": {"dashboard": "pytest tests/e2e/test_dashboard*.py"},
    "core": {"CRDs, chart and jobs": f"pytest {_CORE} -m 'not exclusive' --dist=worksteal --numprocesses=3"},
}
DEFAULT_PHASES = ["lint", "unit", "e2e", "exclusive"]


class Timetable:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._rows: list[tuple[str, float, bool]] = []

    def run(self, phase: str, log: IO[str] | None = None, **variables: str) -> None:
        """Goes on after a failure, so that one run reports everything."""
        environment = {name: value for name, value in os.environ.items() if name != "RONDO_TEST_CLUSTER"} | variables
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        for name, command in PHASES[phase].items():
            print(f"\n=== {name}: {command}", file=log, flush=True)
            began = time.monotonic()
            result = subprocess.run(command, shell=True, cwd=ROOT, env=environment, stdout=log, stderr=log)
            self.add(name, began, passed=result.returncode == 0)

    def add(self, name: str, began: float, passed: bool = True) -> None:
        self._rows.append((name, time.monotonic() - began, passed))

    def report(self) -> bool:
        passed = all(passed for _, _, passed in self._rows)
        self.add("in all", self._began, passed)
        print()
        for name, seconds, row_passed in self._rows:
            print(f"{name:<40}{seconds:6.0f} s  {'ok' if row_passed else 'FAILED'}")
        return passed


def prepare_cluster() -> Cluster:
    """A cluster left by a failure here ends with the process."""
    if choose_provider() == "native":
        install_from_debian(*CONTROL_PLANE_NEEDS, *NODE_NEEDS, *BUILD_NEEDS)
    with ThreadPoolExecutor() as pool:
        image, programs = pool.submit(build_image), pool.submit(install, *TEST_PROGRAMS)
        cluster = start_cluster()
        install_crds(cluster)
        cluster.load_image(image.result().archive)
        programs.result()
    return cluster


def run_aside(timetable: Timetable, phase: str) -> str:
    """Returns the output, which would otherwise be mixed with that of another phase."""
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        timetable.run(phase, log)
        log.seek(0)
        return log.read()


def run_on_cluster(timetable: Timetable, phase: str, preparation: Future[Cluster], beside: list[str]) -> None:
    began = time.monotonic()
    try:
        cluster = preparation.result()
    except HarnessError as error:
        print(f"error: {error}", file=sys.stderr)
        timetable.add("cluster and image, beyond the above", began, passed=False)
        return
    timetable.add("cluster and image, beyond the above", began)
    outputs = ThreadPoolExecutor().map(partial(run_aside, timetable), beside)
    with cluster:
        timetable.run(phase, RONDO_TEST_CLUSTER=str(cluster.directory))
    print(*outputs, end="", flush=True)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m tests.suite", description=__doc__)
    parser.add_argument("phases", nargs="*", help=f"any of {', '.join(PHASES)}; default: the first four")
    chosen = parser.parse_args().phases or DEFAULT_PHASES
    if unknown := set(chosen) - PHASES.keys():
        parser.error(f"no such phase: {', '.join(sorted(unknown))}")
    if {"e2e", "core"} <= set(chosen):
        parser.error("core is a part of e2e: choose one of them")
    timetable = Timetable()
    preparation = ThreadPoolExecutor().submit(prepare_cluster) if {"e2e", "core"} & set(chosen) else None
    beside = ["exclusive"] if {"e2e", "exclusive"} <= set(chosen) else []
    for phase in (phase for phase in PHASES if phase in chosen and phase not in beside):
        if phase in ("e2e", "core") and preparation:
            run_on_cluster(timetable, phase, preparation, beside)
        else:
            timetable.run(phase)
    return timetable.report()


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except KeyboardInterrupt:
        # Without waiting for the preparation: the cluster ends by itself when this process does.
        os._exit(130)
