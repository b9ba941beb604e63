"""Real, disposable Kubernetes clusters for the tests, the demo and the benchmarks.

with start_cluster() as cluster:
    cluster.kubeconfig, cluster.load_image(archive)
"""

from tests.cluster.api import Api, ApiError
from tests.cluster.base import Cluster, Options
from tests.cluster.programs import HarnessError, program
from tests.cluster.providers import attach_cluster, start_cluster

__all__ = ["Api", "ApiError", "Cluster", "HarnessError", "Options", "attach_cluster", "program", "start_cluster"]
