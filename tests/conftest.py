"""What holds for all tests."""

import os

import pytest

pytest.register_assert_rewrite("tests.e2e.support")


def pytest_configure(config):
    config.addinivalue_line("markers", "exclusive: needs a cluster to itself, with no other operator running")
    # A test that forgets to name its cluster must find none, rather than the developer's own.
    os.environ["KUBECONFIG"] = os.devnull
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("exclusive") is not None)
