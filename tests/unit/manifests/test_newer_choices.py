"""A value that Kubernetes may have added since 1.34 is for the cluster to judge."""

import json
from pathlib import Path

import jsonschema
import pytest

from rondo.manifests.validate import validate
from tests.unit.manifests.builders import job, parsed
from tests.unit.manifests.job_templates import container, of, pod


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (of(pod(tolerations=[{"key": "sla", "operator": "Gt", "value": "950"}])), "use one of Equal, Exists"),
        (of(pod(tolerations=[{"key": "sla", "operator": "Lt", "value": "950"}])), "only a newer cluster"),
        (container(imagePullPolicy="Allways"), "did you mean Always?"),
    ],
)
def test_an_unknown_choice_is_a_warning(template, words):
    manifest = job(jobTemplate=template)
    (problem,) = validate(parsed(manifest)).problems
    assert (problem.flaw.warning, words in problem.flaw.message) == (True, True), problem
    schemas = Path(__file__).parents[3] / "schemas"
    jsonschema.validate(manifest, json.loads((schemas / "scheduledjob_v1alpha1.json").read_text()))
