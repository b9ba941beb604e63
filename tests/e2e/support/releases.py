"""The operator and the CRDs of each release, taken from git."""

import subprocess
import sys

from tests.cluster.programs import ROOT

RELEASES = {"0.1.0": "802c186", "0.2.0": "015f383"}
_ENTRY = "from rondo.cli.entry import main; main()"


def released_program(directory, version):
    """Returns that release's `rondo`, and puts its CRDs into the directory's `crds`."""
    command = ["git", "archive", RELEASES[version], "operator", "crds"]
    archive = subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    program = directory / "rondo"
    program.write_text(f'#!/bin/sh\nPYTHONPATH={directory}/operator exec {sys.executable} -c "{_ENTRY}" "$@"\n')
    program.chmod(0o755)
    return program


def apply_crds(cluster, folder):
    """As Helm does. Kinds that the folder lacks stay, since the chart has Helm keep its CRDs."""
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "--filename", folder)
