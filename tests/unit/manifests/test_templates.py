"""`rondo validate` on templates. tests/e2e/test_templates.py holds the same table against the API server."""

import copy

import pytest

from rondo.api.markers import JOB_TEMPLATE, POD_TEMPLATE
from rondo.manifests.templates import template_flaws
from rondo.manifests.validate import validate
from rondo.workloads.templates import TemplateError, refuse_stray_fields
from tests.unit.manifests.builders import job, parsed, pod, stream
from tests.unit.manifests.job_templates import SOUND, UNSOUND


@pytest.mark.parametrize("template", SOUND)
def test_a_sound_template_passes(template):
    assert [str(problem) for problem in validate(parsed(job(jobTemplate=template))).problems] == []


@pytest.mark.parametrize(("template", "field", "words"), UNSOUND)
def test_a_mistake_is_named_once_with_its_cure(template, field, words):
    (problem,) = validate(parsed(job(jobTemplate=template))).errors
    assert (problem.flaw.field.endswith(field), words in problem.flaw.message) == (True, True), problem.flaw


@pytest.mark.parametrize("stray", [{"metadata": {"anotations": {}}}, {"metdata": {}}])
def test_validate_and_the_operator_refuse_a_stray_field_in_the_same_words(stray):
    (problem,) = validate(parsed(stream(template=pod() | stray))).errors
    with pytest.raises(TemplateError, match="did you mean") as refusal:
        refuse_stray_fields(pod() | stray, POD_TEMPLATE, "spec.template")
    assert str(refusal.value) == f"{problem.flaw.field}: {problem.flaw.message}"


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_a_value_of_the_wrong_shape_is_a_mistake_wherever_it_stands():
    for template in copy.deepcopy(SOUND[15:]):
        for parent, key in list(places(template)):
            right = parent[key]
            for wrong in ([[1]], True):
                parent[key] = wrong
                assert not all(flaw.warning for flaw in template_flaws(template, JOB_TEMPLATE, "t")), template
            parent[key] = right
