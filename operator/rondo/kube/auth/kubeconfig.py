"""Finds the cluster, the user and the namespace by kubectl's rules.

The loaders of the Python clients merge files in another order, drop impersonation and hide a plugin's failure, so a
command could act on another cluster than kubectl, or with more rights.
"""

import os
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel
from yarl import URL

from rondo.api.base import Json
from rondo.go_yaml import plain_value
from rondo.kube.errors import ConfigError

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PLAIN = "!plain"
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


def _beside_kubeconfig(path: str, info: ValidationInfo) -> str:
    return str(info.context.parent / path) if path and info.context else path


def _program(command: str, info: ValidationInfo) -> str:
    """A bare name is looked up in PATH."""
    return _beside_kubeconfig(command, info) if "/" in command or os.sep in command else command


_File = Annotated[str, AfterValidator(_beside_kubeconfig)]


class _Section(BaseModel):
    """A field that Rondo does not know may be one that a newer kubectl obeys, so it is refused."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), extra="forbid", frozen=True, defer_build=True
    )
    extensions: tuple[Json, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    def content(self, field: str) -> bytes:
        """What is given either as a file, or in base64 in the field of the same name with `-data`."""
        path, data, name = getattr(self, field), getattr(self, f"{field}_data"), field.replace("_", "-")
        if path and data:
            raise ValueError(f"both {name} and {name}-data are set: keep one")
        try:
            return Path(path).read_bytes() if path else b64decode(data)
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot read {name if path else f'{name}-data'}: {error}") from None


class KubeContext(_Section):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class Cluster(_Section):
    server: str
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: _File = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    disable_compression: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (address := URL(self.server)).scheme not in ("http", "https") or not address.host:
            raise ValueError(f"server is {self.server!r}: write it like https://host:6443")
        if self.content("certificate_authority") and self.insecure_skip_tls_verify:
            raise ValueError("both a certificate authority and insecure-skip-tls-verify are set: keep one")
        return self

    @property
    def plugin_config(self) -> Any:
        return next((each.get("extension") for each in self.extensions if each.get("name") == _PLUGIN_EXTENSION), None)


class Variable(_Section):
    name: str = Field(min_length=1)
    value: str = ""


class Exec(_Section):
    model_config = ConfigDict(alias_generator=to_camel)

    api_version: Literal["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]
    command: Annotated[str, Field(min_length=1), AfterValidator(_program)]
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["Never", "IfAvailable", "Always"] = "IfAvailable"


class Oidc(_Section):
    model_config = ConfigDict(extra="ignore")  # login tools keep settings of their own here

    idp_issuer_url: str
    client_id: str
    client_secret: str = ""
    id_token: str = ""
    refresh_token: str = ""
    idp_certificate_authority: str = ""
    idp_certificate_authority_data: str = ""


class AuthProvider(_Section):
    name: str
    config: Oidc

    @model_validator(mode="before")
    @classmethod
    def _only_oidc(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("name") != "oidc":
            raise ValueError(f"{data.get('name')} is not supported, only oidc: use your provider's exec plugin")
        return data


class User(_Section):
    token: str = ""
    token_file: _File = Field("", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: _File = ""
    client_certificate_data: str = ""
    client_key: _File = ""
    client_key_data: str = ""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = Field("", alias="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.exec and self.auth_provider:
            raise ValueError("both exec and auth-provider are set: keep one")
        if (self.token or self.token_file) and (self.username or self.password):
            raise ValueError("both a token and a username or password are set: keep one")
        return self


_S = TypeVar("_S", bound=_Section)


@dataclass(frozen=True)
class Entry:
    """A named context, cluster or user. Only those in use are checked, so that a broken one disturbs no other."""

    kind: str
    name: str
    file: Path
    body: Any

    def parsed(self, section: type[_S]) -> _S:
        try:
            return section.model_validate(self.body or {}, context=self.file.absolute())
        except ValidationError as error:
            raise _unusable(self.file, f"{self.kind} {self.name}: {first_problem(error)}") from None


@dataclass(frozen=True)
class Access:
    """`context` and `user_entry` are None for a pod's service account."""

    cluster: Cluster
    user: User
    namespace: str
    context: str | None = None
    user_entry: Entry | None = None


def find_access(kubeconfig: Path | None, context: str | None) -> Access:
    """Of several files, the first to set the current context or to define a name wins. Missing ones are skipped."""
    names = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")  # noqa: PTH111 (a pod may have no home)
    files = [kubeconfig.expanduser()] if kubeconfig else [Path(name) for name in names.split(os.pathsep) if name]
    entries: dict[tuple[str, str], Entry] = {}
    for file in files:
        if kubeconfig or os.path.exists(file):  # noqa: PTH110 (Path.exists raises for a home that may not be entered)
            document = read_document(file)
            context = context or str(document.get("current-context") or "")
            entries = entries_of(document, file) | entries
    listed = os.pathsep.join(map(str, files))

    def entry(kind: str, name: str) -> Entry:
        if (kind, name) not in entries:
            raise _unusable(listed, f"it has no such {kind} as {name!r}: see kubectl config get-{kind}s")
        return entries[kind, name]

    if not context:
        if _in_pod():
            return _service_account()
        raise _unusable(listed, "it does not exist, or has no current context: use --kubeconfig or --context")
    chosen = entry("context", context).parsed(KubeContext)
    user_entry = entry("user", chosen.user) if chosen.user else None
    return Access(
        entry("cluster", chosen.cluster).parsed(Cluster),
        user_entry.parsed(User) if user_entry else User.model_validate({}),
        chosen.namespace or (_pod_namespace() if _in_pod() else "default"),
        context,
        user_entry,
    )


class _Loader(yaml.CSafeLoader):
    """Reads unquoted words as kubectl does, so that they pass unchanged to a plugin, or back into the file."""

    def resolve(self, kind: type[yaml.Node], value: str | None, implicit: Any) -> Any:
        is_plain = kind is yaml.ScalarNode and implicit[0] and value != "<<"
        return _PLAIN if is_plain else super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


_Loader.add_constructor(_PLAIN, lambda loader, node: plain_value(node.value))


def read_document(file: Path) -> Json:
    try:
        document = next(yaml.load_all(file.read_bytes(), _Loader), None) or {}
    except OSError as error:
        raise _unusable(file, error.strerror or str(error)) from None
    except yaml.YAMLError as error:
        raise _unusable(file, " ".join(str(error).split())) from None
    if not isinstance(document, dict):
        raise _unusable(file, "it is no YAML mapping")
    return document


def entries_of(document: Json, file: Path) -> dict[tuple[str, str], Entry]:
    entries = {}
    for kind in ("context", "cluster", "user"):
        items = document.get(f"{kind}s") or []
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise _unusable(file, f"{kind}s must be a list of entries, each with a name")
        for item in items:
            if (kind, name := str(item.get("name") or "")) in entries:
                raise _unusable(file, f"it has two {kind}s named {name!r}: keep one")
            entries[kind, name] = Entry(kind, name, file, item.get(kind))
    return entries


def first_problem(error: ValidationError) -> str:
    """Without the value, which may be a secret."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"Rondo does not support the field {field}: correct or remove it"
    return f"{field}{': ' if field else ''}{problem['msg'].removeprefix('Value error, ')}"


def _in_pod() -> bool:
    named = os.environ.get("KUBERNETES_SERVICE_HOST") and os.environ.get("KUBERNETES_SERVICE_PORT")
    return bool(named) and (_SERVICE_ACCOUNT / "token").is_file()


def _pod_namespace() -> str:
    file = _SERVICE_ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.read_text().strip() if file.exists() else "") or "default"


def _service_account() -> Access:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
    cluster = {"server": f"https://{f'[{host}]' if ':' in host else host}:{port}", "certificate-authority": "ca.crt"}
    return Access(
        Entry("cluster", "of this pod", _SERVICE_ACCOUNT / "token", cluster).parsed(Cluster),
        User.model_validate({"tokenFile": str(_SERVICE_ACCOUNT / "token")}),
        _pod_namespace(),
    )


def _unusable(files: Path | str, cause: str) -> ConfigError:
    return ConfigError(f"cannot use the kubeconfig {files}: {cause}")
