"""What Kubernetes asks of a template beyond the shape of its types. Each rule gets a value whose shape is right."""

import re
from collections.abc import Callable, Iterable, Iterator

from rondo.api.base import Json
from rondo.api.dependency import NAMESPACE_PATTERN
from rondo.api.limits import MAX_NAME_LENGTH
from rondo.errors import Flaw, did_you_mean, shown
from rondo.manifests.admission import metadata_flaws, schema_flaws
from rondo.manifests.quantities import parse_quantity

_NAME: Json = {"type": "string", "maxLength": MAX_NAME_LENGTH, "pattern": NAMESPACE_PATTERN}
_FILLED: Json = {"type": "string", "minLength": 1}
_COUNT: Json = {"type": "integer", "minimum": 0, "maximum": 2**31 - 1}
_PORT: Json = {"type": "integer", "minimum": 1, "maximum": 65535}
_MODE: Json = {"type": "integer", "minimum": 0, "maximum": 0o777}

# Narrower schemas for single fields, by type.
_BOUNDS: dict[str, dict[str, Json]] = {
    "JobSpec": {
        **dict.fromkeys(("backoffLimit", "parallelism", "completions", "ttlSecondsAfterFinished"), _COUNT),
        "activeDeadlineSeconds": {"type": "integer", "minimum": 0},
    },
    "PodSpec": {"containers": {"type": "array", "minItems": 1}, "activeDeadlineSeconds": _COUNT | {"minimum": 1}},
    "Container": {"name": _NAME, "image": _FILLED},
    "ContainerPort": {"containerPort": _PORT, "name": _NAME | {"maxLength": 15, "pattern": f"^$|{NAMESPACE_PATTERN}"}},
    "EnvVar": {"name": _FILLED},
    "Volume": {"name": _NAME},
    "VolumeMount": {"mountPath": _FILLED},
    "KeyToPath": {"mode": _MODE},
    "Probe": dict.fromkeys(("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"), _COUNT),
    **{f"{kind}VolumeSource": {"defaultMode": _MODE} for kind in ("ConfigMap", "Secret", "Projected", "DownwardAPI")},
    **{kind: {"runAsUser": _COUNT, "runAsGroup": _COUNT} for kind in ("SecurityContext", "PodSecurityContext")},
}
# The types that are a choice, and the fields that are no part of that choice.
_CHOICES = {
    "EnvVarSource": (),
    "EnvFromSource": ("prefix",),
    "LifecycleHandler": (),
}
_PROBE_ACTIONS = ("exec", "httpGet", "tcpSocket", "grpc")
_NATIVE_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_POD_FIELDS = re.compile(
    r"metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|spec\.(nodeName|host|serviceAccountName)"
    r"|status\.(host|pod)IPs?"
)


def rule_flaws(type_: str, fields: Iterable[str], value: Json, path: str) -> list[Flaw]:
    """`type_` is the last part of a type's name, and `fields` are all that it has."""
    bounds = _BOUNDS.get(type_, {}).items()
    flaws = [flaw for name, own in bounds if name in value for flaw in schema_flaws(value[name], own, f"{path}.{name}")]
    # A field that is unknown here may be a newer cluster's further choice.
    if type_ in _CHOICES and value.keys() <= set(fields):
        flaws += _one_of([name for name in fields if name not in _CHOICES[type_]], value, path)
    return flaws or (list(_RULES[type_](value, path)) if type_ in _RULES else [])


def _one_of(choices: Iterable[str], value: Json, path: str) -> Iterator[Flaw]:
    if sum(name in value for name in choices) != 1:
        yield Flaw(path, f"needs exactly one of {', '.join(choices)}")


def _repeats(items: Iterable[tuple[str, Json]], field: str, message: str) -> Iterator[Flaw]:
    seen = set()
    for path, item in items:
        if item[field] in seen:
            yield Flaw(f"{path}.{field}", message.format(shown(item[field])))
        seen.add(item[field])


def _each(value: Json, field: str, path: str) -> list[tuple[str, Json]]:
    return [(f"{path}.{field}[{index}]", item) for index, item in enumerate(value.get(field, ()))]


def _job(spec: Json, path: str) -> Iterator[Flaw]:
    policy = spec["template"].get("spec", {}).get("restartPolicy")
    if policy not in ("Never", "OnFailure"):
        found = "missing" if policy is None else f"{shown(policy)} is not allowed in a Job"
        yield Flaw(f"{path}.template.spec.restartPolicy", f"{found}: set it to Never or OnFailure")
    elif policy != "Never" and "podFailurePolicy" in spec:
        yield Flaw(f"{path}.template.spec.restartPolicy", "podFailurePolicy needs it to be Never")
    if spec.get("completionMode") != "Indexed":
        for name in sorted(spec.keys() & {"backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"}):
            yield Flaw(f"{path}.{name}", "needs completionMode: Indexed")
    elif "parallelism" in spec and "completions" not in spec:
        yield Flaw(f"{path}.completions", "missing: completionMode Indexed needs it")
    selector = spec.get("selector", {})
    if selector.get("matchLabels") and not spec.get("manualSelector"):
        yield Flaw(f"{path}.selector", "Kubernetes makes a Job's selector itself: remove it")


def _pod(spec: Json, path: str) -> Iterator[Flaw]:
    inits = _each(spec, "initContainers", path)
    containers, volumes = inits + _each(spec, "containers", path), _each(spec, "volumes", path)
    yield from _repeats(containers, "name", "another container is called {}: rename one")
    yield from _repeats(volumes, "name", "another volume is called {}: rename one")
    for flaw in metadata_flaws({"labels": spec.get("nodeSelector", {})}, path):
        yield flaw._replace(field=flaw.field.replace(f"{path}.labels", f"{path}.nodeSelector", 1))
    for here, container in inits:
        if container.get("restartPolicy") != "Always":
            for name in sorted(container.keys() & {"lifecycle", "livenessProbe", "readinessProbe", "startupProbe"}):
                yield Flaw(
                    f"{here}.{name}",
                    "an init container may have this field only if it is a sidecar: add restartPolicy: Always",
                )
    names = {volume["name"] for _, volume in volumes}
    for here, container in containers:
        for there, mount in _each(container, "volumeMounts", here):
            if mount["name"] not in names:
                # An admission webhook may add the volume, so this is no certain refusal.
                yield Flaw(f"{there}.name", f"the pod has no volume {shown(mount['name'])}: add it under volumes", True)


def _container(container: Json, path: str) -> Iterator[Flaw]:
    if "image" not in container:
        yield Flaw(f"{path}.image", "missing: it is required")
    yield from _repeats(_each(container, "volumeMounts", path), "mountPath", "{} is mounted twice: change one")


def _resources(resources: Json, path: str) -> Iterator[Flaw]:
    requests, limits = resources.get("requests", {}), resources.get("limits", {})
    for field, amounts in (("requests", requests), ("limits", limits)):
        for name, amount in amounts.items():
            if name not in _NATIVE_RESOURCES and "/" not in name and not name.startswith("hugepages-"):
                cure = did_you_mean(name, _NATIVE_RESOURCES) or "use cpu, memory, or a name like nvidia.com/gpu"
                yield Flaw(f"{path}.{field}.{name}", f"no such resource: {cure}")
            elif parse_quantity(amount) < 0:
                yield Flaw(f"{path}.{field}.{name}", f"{shown(amount)} is negative: use 0 or more")
    for name, amount in requests.items():
        wanted, limit = parse_quantity(amount), parse_quantity(limits[name]) if name in limits else None
        is_exclusive = name.startswith("hugepages-") or ("/" in name and "kubernetes.io/" not in name)
        if is_exclusive and wanted != limit:
            yield Flaw(f"{path}.requests.{name}", "it cannot be overcommitted: give it a limit of the same amount")
        elif limit is not None and wanted > limit:
            message = f"{shown(amount)} is more than the limit, {shown(limits[name])}: lower it, or raise the limit"
            yield Flaw(f"{path}.requests.{name}", message)


def _variable(variable: Json, path: str) -> Iterator[Flaw]:
    if "=" in variable["name"]:
        yield Flaw(f"{path}.name", "cannot contain '=': put what follows it in value")
    if variable.get("value") and "valueFrom" in variable:
        yield Flaw(f"{path}.valueFrom", "cannot be used together with value: remove one")
    field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
    if field is not None and not _POD_FIELDS.fullmatch(field):
        message = f"a variable cannot read {shown(field)}: use a field like metadata.name or metadata.labels['app']"
        yield Flaw(f"{path}.valueFrom.fieldRef.fieldPath", message)


def _volume(volume: Json, path: str) -> Iterator[Flaw]:
    if len(sources := sorted(volume.keys() - {"name"})) > 1:
        yield Flaw(path, f"has {' and '.join(sources)}: keep one, or make a volume of each")
    if "secret" in volume and not volume["secret"].get("secretName"):
        yield Flaw(f"{path}.secret.secretName", "missing: it is required")


def _mount(mount: Json, path: str) -> Iterator[Flaw]:
    if (inside := mount.get("subPath", "")).startswith("/") or ".." in inside.split("/"):
        yield Flaw(f"{path}.subPath", "must lie inside the volume: write it with no leading '/' and no '..'")


def _toleration(toleration: Json, path: str) -> Iterator[Flaw]:
    exists = toleration.get("operator") == "Exists"
    if exists and toleration.get("value"):
        yield Flaw(f"{path}.value", "cannot be used together with operator: Exists: remove one")
    if not exists and not toleration.get("key"):
        yield Flaw(f"{path}.key", "missing: it is required unless you set operator: Exists")
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        yield Flaw(f"{path}.tolerationSeconds", "needs effect: NoExecute")


_RULES: dict[str, Callable[[Json, str], Iterator[Flaw]]] = {
    "JobSpec": _job,
    "PodSpec": _pod,
    "Container": _container,
    "ResourceRequirements": _resources,
    "EnvVar": _variable,
    "Volume": _volume,
    "VolumeMount": _mount,
    "Toleration": _toleration,
    "Probe": lambda probe, path: _one_of(_PROBE_ACTIONS, probe, path),
}
