"""What holds for all tests."""

import os

import pytest

from tests.produced_reasons import ProducedReasons
from tests.suggested_commands import SuggestedCommands

pytest.register_assert_rewrite("tests.e2e.support")


def pytest_addoption(parser):
    parser.addoption("--every-reason", action="store_true", help="fail unless the tests make Rondo give every reason")


def pytest_configure(config):
    config.pluginmanager.register(SuggestedCommands())
    if config.getoption("--every-reason"):
        config.pluginmanager.register(ProducedReasons())
    config.addinivalue_line("markers", "exclusive: needs a cluster to itself, with no other operator running")
    config.addinivalue_line("markers", "long: too slow for `make test`; `make test-long` runs it")
    # A test that forgets to name its cluster must find none, rather than the developer's own.
    os.environ["KUBECONFIG"] = os.devnull
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("exclusive") is not None)
