"""The labels and annotations by which deployment tools recognise their objects. A copy of an object must not have them.

Only exact keys are listed: the same prefixes also hold settings that the author wrote, such as a sync wave.
"""

from typing import NamedTuple

from rondo.api.base import Json

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Mark(NamedTuple):
    field: str
    key: str
    tool: str | None
    """None if several tools set it, and people too."""
    value: str | None = None
    """The only value with which it is a mark."""


# Flux comes before Helm, because it is where to change a release that it installs.
_MARKS = (
    Mark("annotations", "argocd.argoproj.io/tracking-id", "Argo CD"),
    Mark("annotations", "argocd.argoproj.io/installation-id", "Argo CD"),
    Mark("labels", "argocd.argoproj.io/instance", "Argo CD"),
    Mark("labels", "app.kubernetes.io/instance", None),  # Argo CD's default when it tracks by label
    Mark("labels", "kustomize.toolkit.fluxcd.io/name", "Flux"),
    Mark("labels", "kustomize.toolkit.fluxcd.io/namespace", "Flux"),
    Mark("labels", "helm.toolkit.fluxcd.io/name", "Flux"),
    Mark("labels", "helm.toolkit.fluxcd.io/namespace", "Flux"),
    Mark("annotations", "meta.helm.sh/release-name", "Helm"),
    Mark("annotations", "meta.helm.sh/release-namespace", "Helm"),
    Mark("labels", "app.kubernetes.io/managed-by", "Helm", value="Helm"),
    Mark("labels", "applyset.kubernetes.io/part-of", "a kubectl ApplySet"),
)


def tracking_marks(metadata: Json) -> list[Mark]:
    """The marks that an object's metadata carries."""
    return [
        mark
        for mark in _MARKS
        if isinstance(given := metadata.get(mark.field), dict)
        and mark.key in given
        and mark.value in (None, given[mark.key])
    ]
