"""examples/rented-cluster.yaml, started by the Runs of someone who has only the Role of docs/runs.md."""

import re

import yaml

from tests.cluster.programs import ROOT
from tests.e2e.support import eventually

PAGE = (ROOT / "docs/runs.md").read_text()
RUN, ROLE = (yaml.safe_load(block) for block in re.findall(r"```yaml\n(apiVersion.*?)```", PAGE, re.DOTALL))


def test_the_example_branches_joins_and_gives_back_after_a_success_and_a_failure(kube):
    example = yaml.safe_load((ROOT / "examples/rented-cluster.yaml").read_text())
    del example["spec"]["schedule"]
    kube.apply(example, ROLE)
    kube.kubectl("create", "rolebinding", "ci", "--role", ROLE["metadata"]["name"], "--user", "ci")
    eventually(lambda: "runs.rondo.dev" in kube.kubectl("auth", "can-i", "--list", "--as", "ci"))
    for name, values in ("good", {"MODE": "full"}), ("bad", {"FAIL": "update"}):
        run = RUN | {"metadata": {"name": name}, "spec": {"pipeline": "reindex", "parameters": values}}
        kube.kubectl("--as", "ci", "create", "-f", "-", stdin=yaml.safe_dump(run))

    def states(name):
        status = kube.status("run", name)
        return status.get("phase"), [task["state"] for task in status.get("tasks", ())]

    eventually(lambda: states("bad"), equals=("Failed", ["Succeeded", "Skipped", "Failed", "Waiting", "Succeeded"]))
    eventually(lambda: states("good"), equals=("Succeeded", ["Succeeded", "Succeeded", "Skipped", *["Succeeded"] * 2]))
    kube.kubectl("--as", "ci", "wait", "run/good", "--for=condition=Complete")
