"""The headers that ask the API server to treat a call as someone else's."""

from collections.abc import Sequence
from urllib.parse import quote

from rondo.kube.auth.kubeconfig import User
from rondo.kube.errors import ConfigError


def impersonation_headers(user: User, as_user: str | None, as_groups: Sequence[str]) -> list[tuple[str, str]]:
    """As with kubectl, each flag replaces its own field of the kubeconfig and leaves the others."""
    name = as_user or user.as_user
    headers = [("Impersonate-Group", group) for group in as_groups or user.as_groups]
    headers += [("Impersonate-Uid", user.as_uid)] if user.as_uid else []
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if headers and not name:
        raise ConfigError("--as-group, as-groups, as-uid and as-user-extra need a user to impersonate: add --as")
    headers += [("Impersonate-User", name)] if name else []
    for _, value in headers:
        if not value.isprintable() or not value.strip():
            raise ConfigError(f"cannot impersonate {value!r}: give a name of printable characters")
    return headers
