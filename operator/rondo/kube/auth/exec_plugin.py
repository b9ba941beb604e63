"""Runs a kubeconfig's credential plugin, by the protocol client.authentication.k8s.io."""

import asyncio
import math
import os
from asyncio.subprocess import DEVNULL, PIPE
from base64 import b64encode
from contextlib import suppress
from typing import Literal

import orjson
from pydantic import AwareDatetime, ValidationError

from rondo.api.base import Json, Model
from rondo.kube.auth.credential import Credential, bearer
from rondo.kube.auth.kubeconfig import Cluster, Exec, first_problem
from rondo.kube.auth.kuberc import check_allowed


class _ExecStatus(Model):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: AwareDatetime | None = None


class _ExecCredential(Model):
    api_version: str
    kind: Literal["ExecCredential"] = "ExecCredential"
    status: _ExecStatus


async def run_plugin(plugin: Exec, cluster: Cluster) -> Credential:
    try:
        check_allowed(plugin.command)
        return _credential(await _output(plugin, cluster), plugin.api_version)
    except ValueError as error:
        raise ValueError(f"the credential plugin {plugin.command} {error}") from None


async def _output(plugin: Exec, cluster: Cluster) -> bytes:
    """The plugin shares standard error, for its prompts and complaints, and has as long as a login takes."""
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise ValueError("has interactiveMode: Always, and standard input is no terminal")
    spec: Json = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = orjson.dumps({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}).decode()
    environment = {**os.environ, **{each.name: each.value for each in plugin.env}, "KUBERNETES_EXEC_INFO": request}
    try:
        process = await asyncio.create_subprocess_exec(
            plugin.command, *plugin.args, env=environment, stdin=None if interactive else DEVNULL, stdout=PIPE
        )
    except OSError as error:
        raise ValueError(f"cannot be run: {error.strerror}. {plugin.install_hint}".strip()) from None
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.kill()
        raise
    if process.returncode:
        raise ValueError(f"failed with exit code {process.returncode}")
    return output


def _cluster_info(cluster: Cluster) -> Json:
    info = cluster.model_dump(by_alias=True, exclude={"extensions", "certificate_authority"})
    info["certificate-authority-data"] = b64encode(cluster.content("certificate_authority")).decode()
    return {name: value for name, value in info.items() if value} | {"config": cluster.plugin_config}


def _credential(output: bytes, api_version: str) -> Credential:
    try:
        answer = _ExecCredential.model_validate_json(output)
    except ValidationError as error:
        raise ValueError(f"printed no ExecCredential: {first_problem(error)}") from None
    if answer.api_version != api_version:
        raise ValueError(f"answered in {answer.api_version}, and the kubeconfig asks for {api_version}")
    status = answer.status
    certificate, key = status.client_certificate_data, status.client_key_data
    if bool(certificate) != bool(key):
        raise ValueError("gave only one of a client certificate and its key")
    if not (authorization := bearer(status.token or "")) and not certificate:
        raise ValueError("gave neither a token nor a client certificate")
    expiry = status.expiration_timestamp
    expires = math.inf if expiry is None or expiry.year == 1 else expiry.timestamp()  # year 1 is how Go says "not set"
    return Credential(authorization, f"{certificate}\n{key}".encode() if certificate else b"", expires)
