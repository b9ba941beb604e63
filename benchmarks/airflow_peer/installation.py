"""Airflow from PyPI and PostgreSQL from conda-forge."""

import shutil
import sys
from pathlib import Path

from tests.cluster.programs import ROOT, HarnessError, lock, run, say

_PINS = ROOT / "requirements" / "airflow.txt"
_VENV = ROOT / ".tools" / "airflow"
_POSTGRESQL = "postgresql=17"


def install_airflow() -> Path:
    """Returns the `airflow` command. Its libraries conflict with Rondo's, so it has an environment of its own."""
    installed, pins = _VENV / "installed.txt", _PINS.read_text()
    with lock("airflow"):
        if not installed.exists() or installed.read_text() != pins:
            say(f"installing Airflow with pip, into {_VENV}")
            run(sys.executable, "-m", "venv", "--clear", _VENV)
            run(_VENV / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-deps", "--requirement", _PINS)
            installed.write_text(pins)
    return _VENV / "bin" / "airflow"


def install_postgres(prefix: Path) -> Path:
    """Returns the folder of its programs. It is not kept with the others, since only root may read root's cache."""
    if not shutil.which("micromamba"):
        raise HarnessError("the comparison with Airflow needs PostgreSQL: install micromamba, which fetches it")
    with lock("conda"):
        run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", _POSTGRESQL)
    return prefix / "bin"
