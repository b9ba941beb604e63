"""kubectl's verbs on plain dicts, over a kept-alive connection: a kubectl process for each look would be too costly."""

from functools import cache
from urllib.parse import urlencode

import yaml

from tests.cluster import ApiError

_GROUP_LIST = "application/json;g=apidiscovery.k8s.io;v={};as=APIGroupDiscoveryList"
# Kubernetes 1.29 has only the beta.
_DISCOVERY = {"Accept": ",".join(map(_GROUP_LIST.format, ("v2", "v2beta1")))}
_PATCH_TYPES = {"merge": "merge-patch+json", "json": "json-patch+json", "strategic": "strategic-merge-patch+json"}


def condition(body, type):
    """An object's condition of this type, or {}."""
    return next((each for each in body.get("status", {}).get("conditions", []) if each["type"] == type), {})


class Kube:
    """Works in one namespace. A `kind` is spelled as for kubectl: "sj", "pods", "ContinuousJob"."""

    def __init__(self, cluster, namespace="default"):
        self.cluster = cluster
        self.namespace = namespace
        self.api = cluster.api

    def within(self, namespace):
        return Kube(self.cluster, namespace)

    def apply(self, *manifests):
        """Applies each manifest, strictly, and returns the last as stored. A refusal raises ApiError."""
        headers = {"Content-Type": "application/apply-patch+yaml"}
        for manifest in manifests:
            path = self._home_of(manifest).path(
                manifest["kind"], manifest["metadata"]["name"], fieldManager="tests", force="true"
            )
            stored = self.api.request("PATCH", f"{path}&fieldValidation=Strict", manifest, headers)
        return stored

    def create(self, manifest):
        path = self._home_of(manifest).path(manifest["kind"], fieldValidation="Strict")
        return self.api.request("POST", path, manifest)

    def get(self, kind, name):
        return self.api.request("GET", self.path(kind, name))

    def find(self, kind, name):
        """As `get`, but None for an object that does not exist."""
        try:
            return self.get(kind, name)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def status(self, kind, name):
        return self.get(kind, name).get("status", {})

    def condition(self, kind, name, type):
        return condition(self.get(kind, name), type)

    def list(self, kind, labels=None, fields=None):
        """The objects that match the selectors, oldest first."""
        items = self.api.request("GET", self.path(kind, labelSelector=labels, fieldSelector=fields))["items"]
        return sorted(items, key=lambda item: (item["metadata"]["creationTimestamp"], item["metadata"]["name"]))

    def jobs(self, scheduled_job):
        return self.list("jobs", f"rondo.dev/scheduled-job={scheduled_job}")

    def pods(self, continuous_job):
        return self.list("pods", f"rondo.dev/continuous-job={continuous_job}")

    def events(self, kind, name, reason=None):
        """The Events of this object, without those of an earlier one of the same name."""
        uid = self.get(kind, name)["metadata"]["uid"]
        return self.list("events", fields=f"involvedObject.uid={uid}" + (f",reason={reason}" if reason else ""))

    def patch(self, kind, name, patch, *, subresource=None, type="merge"):
        headers = {"Content-Type": f"application/{_PATCH_TYPES[type]}"}
        return self.api.request("PATCH", self.path(kind, name, subresource), patch, headers)

    def annotate(self, kind, name, key, value):
        return self.patch(kind, name, {"metadata": {"annotations": {key: value}}})

    def run_now(self, kind, name, value="1"):
        return self.annotate(kind, name, "rondo.dev/run-now", value)

    def delete(self, kind, name=None, *, cascade="Background", grace_seconds=None):
        """Deletes one object, or without a name all of the kind. It does not wait for them to go."""
        options = {"propagationPolicy": cascade, "gracePeriodSeconds": grace_seconds}
        self.api.request("DELETE", self.path(kind, name), options)

    def evict(self, pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        self.api.request("POST", self.path("pods", pod, "eviction"), eviction)

    def logs(self, pod, container=None):
        return self.api.text("GET", self.path("pods", pod, "log", container=container))

    def kubectl(self, *arguments, stdin=""):
        """The real kubectl, for when its own behaviour matters. A failure raises HarnessError with its output."""
        return self.cluster.kubectl("--namespace", self.namespace, *arguments, stdin=stdin)

    def path(self, kind, name=None, subresource=None, **query):
        if kind.lower() not in _resources(self.api):
            _resources.cache_clear()
        prefix, plural, is_namespaced = _resources(self.api)[kind.lower()]
        parts = [prefix, is_namespaced and f"namespaces/{self.namespace}", plural, name, subresource]
        query_string = urlencode({key: value for key, value in query.items() if value is not None})
        return "/".join(filter(None, parts)) + (f"?{query_string}" if query_string else "")

    def describe(self):
        """What is in the namespace, for the report of a failed test."""
        lines = []
        for kind in (
            "scheduledjobs",
            "continuousjobs",
            "backfills",
            "notifiers",
            "pools",
            "pipelines",
            "calendars",
            "runs",
        ):
            for body in self.list(kind):
                spec = {key: value for key, value in body["spec"].items() if key not in ("template", "jobTemplate")}
                shown = {f"{kind}/{body['metadata']['name']}": {"spec": spec, "status": body.get("status")}}
                lines.append(yaml.safe_dump(shown, default_flow_style=None, width=160)[:6000])
        for kind in ("jobs", "pods"):
            table = self.api.request("GET", self.path(kind), headers={"Accept": _TABLE})
            lines += [f"{kind}/" + "  ".join(map(str, row["cells"][:5])) for row in table["rows"][-40:]]
        for event in self.list("events")[-60:]:
            about = f"{event['involvedObject']['kind']}/{event['involvedObject']['name']}"
            lines.append(f"{event['metadata']['creationTimestamp']} {about} {event['reason']}: {event.get('message')}")
        return "\n".join(lines)

    def _home_of(self, manifest):
        return self.within(manifest["metadata"].get("namespace", self.namespace))


_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"


@cache
def _resources(api):
    """Every spelling of every kind; where two groups share one, the core group has it."""
    resources = {}
    for group in (group for root in ("/api", "/apis") for group in api.request("GET", root, None, _DISCOVERY)["items"]):
        name, version = group["metadata"].get("name"), group["versions"][0]
        prefix = f"/apis/{name}/{version['version']}" if name else "/api/v1"
        for each in version.get("resources", []):
            for spelling in (each["resource"], each["singularResource"], *each.get("shortNames", [])):
                resources.setdefault(spelling, (prefix, each["resource"], each["scope"] == "Namespaced"))
    return resources
