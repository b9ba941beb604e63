"""The fixtures of the end-to-end tests; docs/development.md shows them in use."""

import os
import signal
from pathlib import Path

import pytest

from tests.cluster import ApiError, attach_cluster, start_cluster
from tests.cluster.fence import keep_policies_informed
from tests.cluster.image import build_image
from tests.cluster.install import install_crds, remove_crds
from tests.e2e.support import Volume
from tests.e2e.support.namespaces import create_namespace, delete_namespace, empty_namespace
from tests.e2e.support.operators import ChartOperator, ProcessOperator

# What to print when a test fails: (title, function that returns text).
_REPORTS = pytest.StashKey[list]()


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A run in the background ignores SIGINT, and so would every command that a test sends Ctrl-C to."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def cluster(request):
    """The cluster that RONDO_TEST_CLUSTER names or else a new one, with the CRDs. Exclusive tests never share one."""
    shared = os.environ.get("RONDO_TEST_CLUSTER")
    if shared and not any(item.get_closest_marker("exclusive") for item in request.session.items):
        cluster = attach_cluster(Path(shared))
    else:
        cluster = start_cluster()
        request.addfinalizer(cluster.stop)
    install_crds(cluster)
    keep_policies_informed(cluster)
    return cluster


@pytest.fixture(scope="session")
def image(cluster):
    """The image built from the Dockerfile, loaded on the node."""
    image = build_image()
    cluster.load_image(image.archive)
    return image


@pytest.fixture(scope="session")
def helm(cluster):
    """helm("list", "-A") returns the output. For installing, see tests.cluster.install.install_chart."""
    return cluster.helm


@pytest.fixture
def without_crds(request, cluster):
    """For a test that installs the CRDs itself."""
    assert request.node.get_closest_marker("exclusive"), "only an exclusive test may remove the CRDs"
    remove_crds(cluster)
    yield
    remove_crds(cluster)
    install_crds(cluster)


@pytest.fixture
def operator(request, _operators):
    """A running operator that watches `kube` and `other`: stop(), kill(), start(), restart(), logs(), http()."""
    operator = _operators.current()
    _report(request, "operator log", lambda: operator.logs()[-12_000:])
    operator.start()
    yield operator
    last_words = operator.logs()[-6000:] if operator.has_crashed() else None
    if last_words is not None or not operator.has_its_namespaces():
        _operators.discard()
    else:
        empty_namespace(operator.kube)
        empty_namespace(operator.other)
        operator.forget_logs()
    assert last_words is None, f"the operator ended by itself:\n{last_words}"


@pytest.fixture
def kube(request, operator):
    """An empty namespace that the operator watches."""
    _report(request, "namespace", operator.kube.describe)
    return operator.kube


@pytest.fixture
def other(request, operator):
    """A second one."""
    _report(request, "other namespace", operator.other.describe)
    return operator.other


@pytest.fixture
def new_namespace(request, cluster):
    """Makes namespaces that the `operator` fixture does not watch, and deletes them after the test."""

    def create(prefix="test"):
        kube = create_namespace(cluster, prefix)
        request.addfinalizer(lambda: delete_namespace(kube))
        _report(request, f"namespace {kube.namespace}", kube.describe)
        return kube

    return create


@pytest.fixture
def volume(request, cluster):
    """An empty folder, which pods built with `volume=volume` see at /shared."""
    volume = Volume(cluster)
    _report(request, "volume", volume.describe)
    return volume


class _Operators:
    """Keeps one operator from test to test, since starting one takes seconds of CPU."""

    def __init__(self, create):
        self._create = create
        self._operator = None

    def current(self):
        if self._operator and self._operator.has_crashed():
            self.discard()
        self._operator = self._operator or self._create()
        return self._operator

    def discard(self):
        operator, self._operator = self._operator, None
        if operator:
            operator.remove()


@pytest.fixture(scope="session")
def _operators(request, cluster, tmp_path_factory):
    mode = os.environ.get("RONDO_TEST_OPERATOR", "chart")
    if mode == "process":
        operators = _Operators(lambda: ProcessOperator(cluster, tmp_path_factory.mktemp("operator") / "log"))
    elif mode == "chart":
        operators = _Operators(lambda: ChartOperator(cluster, request.getfixturevalue("image")))
    else:
        raise pytest.UsageError(f"RONDO_TEST_OPERATOR is {mode!r}: choose chart or process")
    yield operators
    operators.discard()


@pytest.fixture(autouse=True)
def _exclusive(request):
    """An exclusive test meets no operator but the one that it asks for."""
    if request.node.get_closest_marker("exclusive") and "operator" not in request.fixturenames:
        request.getfixturevalue("_operators").discard()


def _report(request, title, describe):
    request.node.stash.setdefault(_REPORTS, []).append((title, describe))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when != "teardown":
        for title, describe in item.stash.get(_REPORTS, []):
            try:
                report.sections.append((title, describe()))
            except (ApiError, LookupError) as error:
                report.sections.append((title, f"could not be read: {error!r}"))
    return report
