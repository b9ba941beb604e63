"""The short form of `make chaos`: each kind of fault once."""

import pytest

from tests.chaos.run import KINDS, SHORT, run_chaos


@pytest.mark.exclusive
@pytest.mark.timeout(900)
def test_no_fault_loses_repeats_or_hastens_an_instance(new_namespace, volume, tmp_path):
    report = run_chaos(new_namespace("chaos"), volume, SHORT, seed=1, log_folder=tmp_path)
    assert report.violations == []
    assert sorted(report.faults) == sorted(KINDS)
    assert report.instances.total() >= 50
    assert report.stream_pods > 1
    assert report.retries >= 4
    assert report.marks == report.instances["sales-publish"] >= 4
    assert report.instances["payroll"] >= 1
    assert report.notices >= 1
    assert report.story_pods >= 18
