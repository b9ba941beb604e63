"""The component under the real kustomize, whose treatment of a CronJob is the measure."""

from typing import Annotated

import pytest
import yaml
from pydantic import Field

from rondo.api import markers
from rondo.api.base import Model, ObjectMeta, Template
from rondo.api.generate.kustomize import component_files
from rondo.api.resources import SCHEDULED_JOBS
from rondo.api.schema.crds import KINDS, Kind
from rondo.manifests.validate import validate
from tests.cluster.programs import ROOT, program, run
from tests.unit.manifests.builders import backfill, job, manifest, parsed, pod, stream

EXAMPLE = ROOT / "kustomize" / "example"
GENERATORS = {
    "configMapGenerator": [{"name": "settings", "literals": ["A=1"]}],
    "secretGenerator": [{"name": "login", "literals": ["B=2"]}],
}


def builtin(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def container(name):
    return {
        "name": name,
        "image": "busybox:1.36",
        "command": ["echo", "$(ACCOUNT)"],
        "args": ["$(ACCOUNT)"],
        "env": [
            {"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "A"}}},
            {"name": "B", "valueFrom": {"secretKeyRef": {"name": "login", "key": "B"}}},
            {"name": "C", "value": "$(ACCOUNT)"},
        ],
        "envFrom": [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "login"}}],
        "ports": [{"containerPort": 80, "protocol": "TCP"}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }


POD = {
    "spec": {
        "serviceAccountName": "runner",
        "priorityClassName": "urgent",
        "imagePullSecrets": [{"name": "login"}, {"name": "not-ours"}],
        "initContainers": [container("prepare")],
        "containers": [container("main"), container("helper")],
        "tolerations": [{"key": "old"}],
        "volumes": [
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "settings", "configMap": {"name": "settings"}},
            {"name": "login", "secret": {"secretName": "login"}},
            {
                "name": "both",
                "projected": {"sources": [{"configMap": {"name": "settings"}}, {"secret": {"name": "login"}}]},
            },
        ],
    }
}
POD_PATCH = {
    "spec": {
        "initContainers": [{"name": "prepare", "env": [{"name": "A", "$patch": "delete"}]}],
        "containers": [
            {
                "name": "main",
                "image": "busybox:1.37",
                "env": [{"name": "D", "value": "4"}],
                "ports": [{"containerPort": 81, "protocol": "TCP"}],
                "volumeMounts": [{"name": "login", "mountPath": "/login"}],
            },
            {"name": "helper", "$patch": "delete"},
        ],
        "imagePullSecrets": [{"name": "mirror"}],
        "tolerations": [{"key": "new"}],
        "volumes": [{"name": "scratch", "emptyDir": {}}],
    }
}
NAMED = [
    builtin("v1", "ServiceAccount", "runner"),
    builtin("v1", "PersistentVolumeClaim", "data"),
    builtin("scheduling.k8s.io/v1", "PriorityClass", "urgent"),
]


def workloads(template):
    job_template = {"spec": {"template": template}}
    return [
        builtin("batch/v1", "CronJob", "a", spec={"jobTemplate": job_template}),
        manifest("ScheduledJob", "a", {"jobTemplate": job_template}),
        manifest("ContinuousJob", "a", {"template": template}),
    ]


def patches(*bodies):
    return {"patches": [{"patch": yaml.safe_dump(body)} for body in bodies]}


@pytest.fixture(params=["kustomize", "kubectl"])
def render(request):
    command = (program(request.param), "build" if request.param == "kustomize" else "kustomize")
    return lambda folder: list(yaml.load_all(run(*command, folder), yaml.CSafeLoader))


@pytest.fixture
def build(render, tmp_path_factory):
    """Builds an overlay on a base that takes in the component, and gives the objects by kind; of several, the last."""

    def build(objects, overlay, base=GENERATORS, component=component_files):
        root = tmp_path_factory.mktemp("kustomize")
        files = {f"base/rondo/{name}": text for name, text in (component() if component else {}).items()}
        taken_in = {"components": ["rondo"]} if component else {}
        files["base/objects.yaml"] = yaml.safe_dump_all(objects)
        files["base/kustomization.yaml"] = yaml.safe_dump({"resources": ["objects.yaml"], **taken_in, **base})
        files["overlay/kustomization.yaml"] = yaml.safe_dump({"resources": ["../base"], **overlay})
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return {body["kind"]: body for body in render(root / "overlay")}

    return build


ACCOUNT = {"name": "ACCOUNT", "objref": {"apiVersion": "v1", "kind": "ServiceAccount", "name": "runner"}}
CHANGES = {
    "generated names alone": {},
    "names and namespace": {"namePrefix": "x-", "nameSuffix": "-y", "namespace": "there"},
    "patch": patches(*workloads(POD_PATCH)),
    "images": {"images": [{"name": "busybox", "newName": "mirror/busybox", "newTag": "2"}]},
    "labels": {"labels": [{"pairs": {"a": "b"}}]},
    "labels with templates": {"labels": [{"pairs": {"a": "b"}, "includeTemplates": True}]},
    "labels with selectors": {"labels": [{"pairs": {"a": "b"}, "includeSelectors": True}]},
    "common labels and annotations": {"commonLabels": {"a": "b"}, "commonAnnotations": {"c": "d"}},
    "vars": {"vars": [ACCOUNT]},
}


@pytest.mark.parametrize("place", ["base", "overlay"])
@pytest.mark.parametrize("change", CHANGES)
def test_both_templates_come_out_as_a_cronjobs_does(build, change, place):
    overlay, base = (CHANGES[change], {}) if place == "overlay" else ({}, CHANGES[change])
    built = build([*workloads(POD), *NAMED], overlay, GENERATORS | base)
    cron_job, scheduled, continuous = built["CronJob"], built["ScheduledJob"], built["ContinuousJob"]
    assert scheduled["metadata"] == continuous["metadata"] == cron_job["metadata"]
    assert scheduled["spec"] == cron_job["spec"]
    assert continuous["spec"] == cron_job["spec"]["jobTemplate"]["spec"]
    assert continuous["spec"]["template"] != POD


def test_without_the_component_a_patch_drops_the_command(build):
    built = build(workloads(POD), CHANGES["patch"], component=None)
    assert "command" not in built["ContinuousJob"]["spec"]["template"]["spec"]["containers"][0]


def test_built_in_kinds_come_out_as_they_do_without_the_component(build):
    def objects(template, port, word):
        hooks = [{"name": "check", word: "x"}]
        return [
            *(builtin("apps/v1", kind, "a", spec={"template": template}) for kind in ("Deployment", "StatefulSet")),
            builtin("apps/v1", "DaemonSet", "a", spec={"template": template}),
            builtin("batch/v1", "Job", "a", spec={"template": template}),
            builtin("v1", "Pod", "a", **template),
            builtin("v1", "Service", "a", spec={"ports": [{"port": port, "protocol": "TCP"}]}),
            builtin("v1", "ServiceAccount", "runner", secrets=[{"name": word}]),
            builtin("v1", "Namespace", "a") | {"metadata": {"name": "a", "finalizers": [word]}},
            builtin("rbac.authorization.k8s.io/v1", "ClusterRole", "a", rules=[{"verbs": [word]}]),
            builtin("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", webhooks=hooks),
            workloads(template)[0],
        ]

    overlay = (
        patches(*objects(POD_PATCH, 81, "new")) | CHANGES["names and namespace"] | CHANGES["labels with selectors"]
    )
    built = build(objects(POD, 80, "old"), overlay)
    assert built == build(objects(POD, 80, "old"), overlay, component=None)
    assert "command" in built["Deployment"]["spec"]["template"]["spec"]["containers"][0]


def test_the_component_may_be_taken_in_twice(build):
    overlay = {"components": ["../base/rondo"]} | CHANGES["patch"] | CHANGES["labels with templates"]
    built = build(workloads(POD), overlay)
    assert built["ScheduledJob"]["spec"] == built["CronJob"]["spec"]


def test_upstreams_follow_their_renaming_unless_they_are_someone_elses(build):
    upstreams = ["a", {"name": "a", "namespace": "here"}, {"name": "a", "namespace": "finance"}, "not-in-this-build"]
    objects = [job("a", namespace="here"), job("b", "@daily", *upstreams, namespace="here")]
    built = build(
        [*objects, backfill() | {"metadata": {"name": "a", "namespace": "here"}}], CHANGES["names and namespace"]
    )
    assert built["Backfill"]["spec"]["scheduledJob"] == "x-a-y"
    assert built["ScheduledJob"]["spec"]["dependsOn"] == [
        {"name": "x-a-y", "namespace": "there"},
        {"name": "x-a-y", "namespace": "there"},
        {"name": "a", "namespace": "finance"},
        {"name": "not-in-this-build"},
    ]


def test_a_prefix_alone_adds_no_namespace_and_a_patch_replaces_depends_on(build):
    patch = manifest("ScheduledJob", "b", {"dependsOn": [{"name": "a"}]})
    built = build([job("a"), job("b", "@daily", "old")], {"namePrefix": "x-"} | patches(patch))
    assert built["ScheduledJob"]["spec"]["dependsOn"] == [{"name": "x-a"}]


def test_a_volume_plugins_secret_follows_too(build):
    volume = {"name": "vault", "csi": {"driver": "a", "nodePublishSecretRef": {"name": "login"}}}
    built = build([stream(template=pod(volumes=[volume]))], {})
    (volume,) = built["ContinuousJob"]["spec"]["template"]["spec"]["volumes"]
    assert volume["csi"]["nodePublishSecretRef"] == {"name": built["Secret"]["metadata"]["name"]}


class Step(Model):
    name: str
    follows: str | None = Field(None, json_schema_extra=markers.names("ScheduledJob"))
    image: str | None = Field(None, json_schema_extra=markers.image())
    env: tuple[Template, ...] = Field((), json_schema_extra=markers.embeds("io.k8s.api.core.v1.EnvVar"))
    job_template: Template | None = None


class NoveltySpec(Model):
    selector: Template = Field(json_schema_extra=markers.embeds(markers.LABEL_SELECTOR))
    steps: Annotated[
        tuple[Step, ...],
        Field(json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}),
    ]


class Novelty(Model):
    """A kind that has nothing but markers."""

    metadata: ObjectMeta
    spec: NoveltySpec
    status: ObjectMeta


def test_a_new_kind_needs_only_markers_and_an_optional_template_is_not_made_up(build):
    kinds = [*KINDS.values(), Kind(SCHEDULED_JOBS._replace(kind="Novelty"), Novelty, (), ())]
    steps = [
        {"name": "plain", "follows": "a", "image": "busybox:1.36", "env": container("")["env"][:1]},
        {"name": "own", "jobTemplate": {"spec": {"template": pod()}}},
    ]
    patch = manifest("Novelty", "a", {"steps": [{"name": "own", "follows": "elsewhere"}]})
    built = build(
        [job(), manifest("Novelty", "a", {"selector": {"matchLabels": {"team": "a"}}, "steps": steps})],
        {"namePrefix": "x-"} | patches(patch) | CHANGES["images"] | CHANGES["labels with selectors"],
        component=lambda: component_files(kinds),
    )
    spec, settings = built["Novelty"]["spec"], {"name": built["ConfigMap"]["metadata"]["name"], "key": "A"}
    assert spec["selector"] == {"matchLabels": {"team": "a", "a": "b"}}
    assert {step.pop("name"): step for step in spec["steps"]} == {
        "plain": {
            "follows": "x-a",
            "image": "mirror/busybox:2",
            "env": [{"name": "A", "valueFrom": {"configMapKeyRef": settings}}],
        },
        "own": {"follows": "elsewhere", "jobTemplate": built["ScheduledJob"]["spec"]["jobTemplate"]},
    }


@pytest.mark.parametrize("overlay", ["staging", "prod"])
def test_the_example_is_whole_and_comes_out_as_it_would_with_cronjobs(render, overlay, tmp_path):
    built = render(EXAMPLE / overlay)
    assert validate(parsed(*built)).problems == []
    names = {body["metadata"]["name"] for body in built}
    assert all(body["spec"]["scheduledJob"] in names for body in built if body["kind"] == "Backfill")

    for path in EXAMPLE.rglob("*.yaml"):
        text = path.read_text().replace("components: [../../rondo]", "")
        for indent in ("", " " * 6):
            ours = f"apiVersion: rondo.dev/v1alpha1\n{indent}kind: ScheduledJob"
            text = text.replace(ours, f"apiVersion: batch/v1\n{indent}kind: CronJob")
        (copy := tmp_path / path.relative_to(EXAMPLE)).parent.mkdir(exist_ok=True)
        copy.write_text(text)

    def templates(bodies, kind):
        return [(body["metadata"], body["spec"]["jobTemplate"]) for body in bodies if body["kind"] == kind]

    assert len(templates(built, "ScheduledJob")) == 2
    assert templates(built, "ScheduledJob") == templates(render(tmp_path / overlay), "CronJob")
