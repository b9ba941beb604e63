"""The operator and the CRDs of the last release, taken from git."""

import subprocess
import sys

from tests.cluster.programs import ROOT

RELEASE = "802c186"
_ENTRY = "from rondo.cli.entry import main; main()"


def released_program(directory):
    """Returns that release's `rondo`, and puts its CRDs into the directory's `crds`."""
    archive = subprocess.run(["git", "archive", RELEASE, "operator", "crds"], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    program = directory / "rondo"
    program.write_text(f'#!/bin/sh\nPYTHONPATH={directory}/operator exec {sys.executable} -c "{_ENTRY}" "$@"\n')
    program.chmod(0o755)
    return program


def apply_crds(cluster, folder):
    """As Helm does. Kinds that the folder lacks stay, since the chart has Helm keep its CRDs."""
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "--filename", folder)
