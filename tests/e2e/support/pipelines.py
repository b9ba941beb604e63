"""Builders of Pipelines and their Runs."""

from tests.e2e.support.manifests import scheduled_job


def pipeline(name, schedule, script, volume, tasks, **spec):
    return scheduled_job(name, schedule, script, volume=volume, tasks=tasks, **spec) | {"kind": "Pipeline"}


def manual_run(name, pipeline, **spec):
    spec = {"pipeline": pipeline, **spec}
    return {"apiVersion": "rondo.dev/v1alpha1", "kind": "Run", "metadata": {"name": name}, "spec": spec}
