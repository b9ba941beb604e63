"""What end-to-end tests import; the fixtures are in tests/e2e/conftest.py."""

from tests.cluster import ApiError
from tests.e2e.support.kube import Kube, condition
from tests.e2e.support.manifests import backfill, container, continuous_job, pod_template, rfc3339, scheduled_job
from tests.e2e.support.volume import Volume
from tests.e2e.support.waiting import consistently, eventually

__all__ = [
    "ApiError",
    "Kube",
    "Volume",
    "backfill",
    "condition",
    "consistently",
    "container",
    "continuous_job",
    "eventually",
    "pod_template",
    "rfc3339",
    "scheduled_job",
]
