"""Job templates that the API server and `rondo validate` must judge alike."""

from tests.unit.manifests.builders import CONTAINER, pod

SCRATCH = {"name": "v", "emptyDir": {}}
MOUNT = {"name": "v", "mountPath": "/v"}
PROBE = {"exec": {"command": ["true"]}}
DISRUPTION = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}


def of(template=None, **spec):
    return {"spec": {"template": template or pod(), **spec}}


def container(**fields):
    return of(pod(fields))


def memory(amount):
    return container(resources={"limits": {"memory": amount}})


def resources(name, request, limit):
    return container(resources={"requests": {name: request}, "limits": {name: limit}})


def variable(**fields):
    return container(env=[{"name": "A", **fields}])


def volume(**source):
    return of(pod(volumes=[{"name": "v", **source}]))


def claim(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return volume(ephemeral={"volumeClaimTemplate": {"spec": spec}})


def init(**fields):
    return of(pod(initContainers=[CONTAINER | {"name": "first", **fields}]))


SOUND = [
    *map(
        memory, [1, 0.5, "1", "+1", "1.", ".5Gi", "1k", "1Ki", "1E", "1Ei", "1e3", "1E+3", "100m", "5n", " 1Gi ", "0"]
    ),
    resources("cpu", "1000m", 1),
    resources("cpu", 0.1, "100m"),
    resources("memory", "1G", "1Gi"),
    resources("nvidia.com/gpu", 1, "1"),
    claim("1Gi"),
    volume(),
    volume(secret={"secretName": "s", "defaultMode": 0o400}),
    variable(value="", valueFrom={"fieldRef": {"fieldPath": "metadata.annotations['rondo.dev/planned-time']"}}),
    variable(valueFrom={"fieldRef": {"fieldPath": "status.podIP"}}),
    container(env=[{"name": "a.b-c"}, {"name": "a.b-c"}], envFrom=[{"prefix": "A", "secretRef": {"name": "s"}}]),
    container(imagePullPolicy="", resources={}, ports=[{"name": "http", "containerPort": 80}]),
    container(livenessProbe={"httpGet": {"port": "http", "httpHeaders": [{"name": "X"}]}}),
    container(startupProbe={"tcpSocket": {"port": 80}}),
    init(restartPolicy="Always", startupProbe=PROBE),
    of(pod(tolerations=[{"operator": "Exists"}], nodeSelector={"kubernetes.io/os": "linux"})),
    of(pod() | {"metadata": {"name": "p", "creationTimestamp": None}}) | {"metadata": {"name": "j"}},
    of(podFailurePolicy=DISRUPTION, activeDeadlineSeconds=2**40),
    of(completionMode="Indexed", completions=2, backoffLimitPerIndex=1),
]

# The template, the end of the field's path, and words of the message.
UNSOUND = [
    *((memory(each), "limits.memory", "not a quantity") for each in ["", "lots", "1,5Gi", "1e", "1e3Mi", True, ["1"]]),
    *((memory(each), "limits.memory", "did you mean 1Gi?") for each in ["1GB", "1g", "1 Gi", "1GiB", "1gi"]),
    (memory("1K"), "limits.memory", "did you mean 1Ki?"),
    (memory("-1"), "limits.memory", "negative"),
    (resources("cpu", 2, 1), "requests.cpu", "more than the limit"),
    (resources("memory", "1Gi", "1G"), "requests.memory", "more than the limit"),
    (resources("nvidia.com/gpu", 1, 2), "gpu", "same amount"),
    (container(resources={"limits": {"memroy": "1Gi"}}), "memroy", "did you mean memory?"),
    (container(resources={"limit": {"cpu": 1}}), "limit", "did you mean limits?"),
    (init(resources={"requests": {"cpu": "1 core"}}), "requests.cpu", "not a quantity"),
    (of(pod(resources={"requests": {"cpu": 2}, "limits": {"cpu": 1}})), "requests.cpu", "more than the limit"),
    (of(pod(overhead={"cpu": "x"})), "overhead.cpu", "not a quantity"),
    (volume(emptyDir={"sizeLimit": "1GB"}), "sizeLimit", "1Gi"),
    (claim("10GB"), "storage", "10Gi"),
    (variable(valueFrom={"resourceFieldRef": {"resource": "limits.cpu", "divisor": "1MB"}}), "divisor", "1Mi"),
    (variable(value="x", valueFrom={"fieldRef": {"fieldPath": "metadata.name"}}), "valueFrom", "remove one"),
    (variable(valueFrom={}), "valueFrom", "exactly one"),
    (variable(valueFrom={"secretKeyRef": {"name": "s"}}), "key", "missing"),
    (variable(valueFrom={"fieldRef": {"fieldPath": "metadata.labels"}}), "fieldPath", "cannot read"),
    (variable(secretKeyRef={"name": "s", "key": "k"}), "secretKeyRef", "indent it under valueFrom"),
    (variable(name="A=1"), "name", "'='"),
    (container(envFrom=[{"prefix": "A"}]), "envFrom[0]", "exactly one"),
    (container(ports=[{"containerPort": "80"}]), "containerPort", "whole number"),
    (container(ports=[{"containerPort": 70000}]), "containerPort", "at most 65535"),
    (container(ports=[{"containerPort": 80, "protocol": "tcp"}]), "protocol", "did you mean TCP?"),
    (container(ports=[{"containerPort": 80, "name": "prometheus-metrics"}]), "name", "limit is 15"),
    (container(livenessProbe={"periodSeconds": 5}), "livenessProbe", "exactly one"),
    (container(securityContext={"fsGroup": 1}), "fsGroup", "the pod's securityContext"),
    (container(securityContext={"runAsUser": -1}), "runAsUser", "at least 0"),
    (container(securityContext={"runAsNonRoot": "true"}), "runAsNonRoot", "without quotes"),
    (init(readinessProbe=PROBE), "readinessProbe", "sidecar"),
    (volume(emptyDir={}, secret={"secretName": "s"}), "volumes[0]", "keep one"),
    (volume(secret={}), "secretName", "missing"),
    (volume(configMap={"name": "c", "defaultMode": 755}), "defaultMode", "at most 511"),
    (of(pod(volumes=[SCRATCH, SCRATCH])), "volumes[1].name", "rename one"),
    (of(pod({"volumeMounts": [MOUNT, MOUNT]}, volumes=[SCRATCH])), "mountPath", "twice"),
    (of(pod({"volumeMounts": [MOUNT | {"subPath": "/a"}]}, volumes=[SCRATCH])), "subPath", "inside"),
    (of(pod(imagePullSecrets=["registry"])), "imagePullSecrets[0]", "an object"),
    (of(pod(nodeSelector={"pool": "big one"})), "nodeSelector.pool", "not a valid label"),
    (of(pod(tolerations=[{"key": "a", "operator": "Exists", "value": "b"}])), "value", "remove one"),
    (of(pod(tolerations=[{"effect": "NoSchedule"}])), "key", "missing"),
    (of(pod(tolerations=[{"key": "a", "tolerationSeconds": 1}])), "tolerationSeconds", "NoExecute"),
    (of(pod(activeDeadlineSeconds=0)), "activeDeadlineSeconds", "at least 1"),
    (of(pod(restartPolicy="OnFailure"), podFailurePolicy=DISRUPTION), "restartPolicy", "Never"),
    (of(activeDeadlineSeconds="1h"), "activeDeadlineSeconds", "whole number"),
    (of(backoffLimit=2**31), "backoffLimit", "at most"),
    (of(backoffLimitPerIndex=1), "backoffLimitPerIndex", "Indexed"),
    (of(completionMode="Indexed", parallelism=2), "completions", "missing"),
    (of(selector={"matchLabels": {"app": "a"}}), "selector", "remove it"),
    (of(pod() | {"metadata": {"anotations": {}}}), "template.metadata.anotations", "did you mean annotations?"),
    (of(pod() | {"metadata": {"app": "a"}}), "template.metadata.app", "remove it"),
    (of(pod() | {"labels": {}}), "template.labels", "indent it under metadata"),
    (of() | {"metadata": {"Labels": {}}}, "jobTemplate.metadata.Labels", "did you mean labels?"),
]
