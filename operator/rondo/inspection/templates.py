"""The usual mistakes in Job and pod templates. The full verdict is the API server's, in the operator's dry run."""

from collections import Counter
from collections.abc import Iterator

from rondo.api.base import Json
from rondo.api.dependency import NAMESPACE_PATTERN
from rondo.api.limits import MAX_NAME_LENGTH
from rondo.api.schema import OPEN
from rondo.api.templates import TemplateError, pod_spec_with
from rondo.inspection.admission import metadata_flaws, schema_flaws
from rondo.inspection.errors import Flaw, did_you_mean, shown

_JOB, _POD, _CONTAINER = "the Job's spec", "the pod's spec", "a container"
_FIELD_NAMES = {
    _JOB: """activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions managedBy manualSelector
        maxFailedIndexes parallelism podFailurePolicy podReplacementPolicy selector successPolicy suspend template
        ttlSecondsAfterFinished""",
    _POD: """activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy
        enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname
        hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead preemptionPolicy priority
        priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName
        schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace
        subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes""",
    _CONTAINER: """args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe
        resizePolicy resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
        terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir""",
}
_FIELDS = {place: frozenset(names.split()) for place, names in _FIELD_NAMES.items()}


def _object(*required: str, closed: bool = False, **properties: Json) -> Json:
    return {"type": "object", "required": required, "properties": properties, OPEN: not closed}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


_TEXT: Json = {"type": "string"}
_COUNT: Json = {"type": "integer", "minimum": 0}
_NAME: Json = {"type": "string", "maxLength": MAX_NAME_LENGTH, "pattern": NAMESPACE_PATTERN}
_CONTAINERS = _list(
    _object(
        "name",
        "image",
        name=_NAME,
        image={"type": "string", "minLength": 1},
        imagePullPolicy={"type": "string", "enum": ["Always", "IfNotPresent", "Never"]},
        command=_list(_TEXT),
        args=_list(_TEXT),
        env=_list(_object("name", closed=True, name=_TEXT, value=_TEXT, valueFrom=_object())),
        resources=_object(closed=True, requests=_object(), limits=_object(), claims=_list(_object())),
        volumeMounts=_list(_object("name", "mountPath", name=_TEXT, mountPath=_TEXT)),
    )
)
_POD_SPEC = _object(
    "containers",
    containers={**_CONTAINERS, "minItems": 1},
    initContainers=_CONTAINERS,
    volumes=_list(_object("name", name=_NAME)),
    nodeSelector={"type": "object", "additionalProperties": _TEXT},
)
_POD_TEMPLATE = _object("spec", closed=True, metadata=_object(), spec=_POD_SPEC)
_JOB_SPEC = _object(
    "template",
    template=_POD_TEMPLATE,
    backoffLimit=_COUNT,
    parallelism=_COUNT,
    completions=_COUNT,
    ttlSecondsAfterFinished=_COUNT,
)
_JOB_TEMPLATE = _object("spec", closed=True, metadata=_object(), spec=_JOB_SPEC)


def job_template_flaws(template: Json, path: str) -> list[Flaw]:
    if flaws := schema_flaws(template, _JOB_TEMPLATE, path):
        return flaws
    pod, pod_path = template["spec"]["template"], f"{path}.spec.template"
    flaws += metadata_flaws(template.get("metadata", {}), f"{path}.metadata")
    flaws += _strange_fields(template["spec"], _JOB, f"{path}.spec")
    flaws += _pod_flaws(pod, pod_path)
    if (policy := pod["spec"].get("restartPolicy")) not in ("Never", "OnFailure"):
        found = "missing" if policy is None else f"{shown(policy)} will not do for a Job"
        flaws.append(Flaw(f"{pod_path}.spec.restartPolicy", f"{found}: set it to Never or OnFailure"))
    return flaws


def pod_template_flaws(template: Json, path: str) -> list[Flaw]:
    return schema_flaws(template, _POD_TEMPLATE, path) or list(_pod_flaws(template, path))


def _pod_flaws(template: Json, path: str) -> Iterator[Flaw]:
    try:
        spec = pod_spec_with(template, path, {})
    except TemplateError as error:
        field, _, message = str(error).partition(" ")
        yield Flaw(field, message)
        return
    yield from metadata_flaws(template.get("metadata", {}), f"{path}.metadata")
    yield from _strange_fields(spec, _POD, f"{path}.spec")
    volumes = {volume["name"] for volume in spec.get("volumes", ())}
    names: Counter[str] = Counter()
    for field in ("initContainers", "containers"):
        for index, container in enumerate(spec.get(field, ())):
            here = f"{path}.spec.{field}[{index}]"
            yield from _strange_fields(container, _CONTAINER, here)
            names[container["name"]] += 1
            if names[container["name"]] > 1:
                yield Flaw(f"{here}.name", f"another container is called {container['name']}: rename one")
            for position, mount in enumerate(container.get("volumeMounts", ())):
                if mount["name"] not in volumes:
                    message = f"the pod has no volume {shown(mount['name'])}: add it under volumes"
                    # An admission webhook may add the volume, so this is no certain refusal.
                    yield Flaw(f"{here}.volumeMounts[{position}].name", message, warning=True)


def _strange_fields(fields: Json, place: str, path: str) -> Iterator[Flaw]:
    for name in fields:
        if name in _FIELDS[place]:
            continue
        home = next((other for other, names in _FIELDS.items() if name in names), None)
        if cure := f"it belongs in {home}" if home else did_you_mean(name, _FIELDS[place]):
            yield Flaw(f"{path}.{name}", f"unknown field: {cure}")
        else:
            yield Flaw(f"{path}.{name}", "unknown to Kubernetes 1.34: remove it, unless your cluster is newer", True)
