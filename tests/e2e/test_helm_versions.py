"""The manual's own Helm commands, on Helm 3 and 4. The releases have no replicas, so that no image is needed."""

import re
import shutil

import pytest

from tests.cluster import HarnessError
from tests.cluster.install import CHART, CRDS
from tests.cluster.programs import ROOT, program, run
from tests.e2e.support import Kube

pytestmark = [pytest.mark.exclusive, pytest.mark.long]

HOME = "rondo-system"
ONLY_HELM_4 = ("--server-side=true", "--force-conflicts")
NO_PODS = "--set=replicaCount=0,image.pullPolicy=Never"


def documented(page, words):
    """The arguments of the first Helm command on the page that has these words."""
    text = (ROOT / "docs" / page).read_text().replace("\\\n", " ").replace("$IMAGE", "rondo")
    line = next(line for line in re.findall(r"^helm (.*)", text, re.MULTILINE) if words in line)
    return [str(CHART) if word == "charts/rondo" else word for word in line.split()]


INSTALL = [*documented("install.md", "install rondo "), NO_PODS]
UPGRADE = documented("upgrading.md", "upgrade rondo ")
TAKE_OVER = documented("upgrading.md", "--take-ownership")
UNINSTALL = documented("upgrading.md", "uninstall")


@pytest.fixture
def helm(without_crds, cluster):
    def helm(version, *arguments):
        kept = [word for word in arguments if version == 4 or word not in ONLY_HELM_4]
        return run(program("helm" if version == 4 else "helm3"), *kept, env=cluster.environment)

    yield helm
    helm(4, "uninstall", "rondo", "other", "--namespace", HOME, "--ignore-not-found")


@pytest.fixture
def home(cluster):
    return Kube(cluster, HOME)


def older(folder, copy):
    """A copy in which the CRD lacks a field."""
    for path in shutil.copytree(folder, copy).rglob("*.yaml"):
        path.write_text(path.read_text().replace(" dueAfterSeconds:\n", " somethingElse:\n"))
    return copy


def crd(cluster):
    """Its owner, and whether it is the current one."""
    body = cluster.api.request("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/scheduledjobs.rondo.dev")
    return body["metadata"]["annotations"].get("meta.helm.sh/release-name"), "somethingElse" not in str(body["spec"])


@pytest.mark.parametrize(("first", "later"), [(3, 4), (3, 3), (4, 4)])
def test_upgrade_after_a_kubectl_scale(helm, home, cluster, tmp_path, first, later):
    def scale():
        home.kubectl("scale", "deployment/rondo", "--replicas=1")

    def replicas():
        return home.get("deployment", "rondo")["spec"]["replicas"]

    chart = older(CHART, tmp_path / "rondo")
    helm(first, *(chart if word == str(CHART) else word for word in INSTALL))
    scale()
    helm(later, *UPGRADE)
    assert (replicas(), crd(cluster)) == (0, ("rondo", True))
    if later == 4:
        scale()
        with pytest.raises(HarnessError, match=r"conflict .*\.spec\.replicas"):
            helm(4, *(word for word in UPGRADE if word not in ONLY_HELM_4))
        helm(4, *UPGRADE)
        assert replicas() == 0
    helm(later, *UNINSTALL)
    assert (home.find("deployment", "rondo"), crd(cluster)[0]) == (None, "rondo")


@pytest.mark.parametrize("version", [4, 3])
def test_the_crds_pass_from_kubectl_to_one_release_and_on_to_another(helm, cluster, tmp_path, version):
    def for_other(command):
        return ["other" if word == "rondo" else word for word in command]

    cluster.kubectl("apply", "--filename", older(CRDS, tmp_path / "crds"))
    helm(version, *for_other(INSTALL), "--set=crds.enabled=false")
    assert crd(cluster) == (None, False)
    helm(version, *for_other(TAKE_OVER))
    assert crd(cluster) == ("other", True)

    helm(version, *INSTALL, "--set=crds.enabled=false")
    helm(version, *for_other(UPGRADE), "--set=crds.enabled=false")
    helm(version, *TAKE_OVER)
    helm(version, *for_other(UNINSTALL))
    assert crd(cluster) == ("rondo", True)
