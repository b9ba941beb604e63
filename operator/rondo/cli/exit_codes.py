"""How a command ends badly: with one line on standard error, and an exit code that says what kind of trouble it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from http import HTTPStatus

import orjson
import typer

from rondo.cli.output import tell
from rondo.errors import Failure, InputError, NoOperator, TimedOut, WriteInDoubt
from rondo.kube.errors import ApiError, ConfigError, LoginFailed


class ExitCode(IntEnum):
    FAILED = 1
    USAGE = 2
    NO_CLUSTER = 3
    FORBIDDEN = 4
    NO_OPERATOR = 5
    TIMED_OUT = 6
    INTERRUPTED = 130


_CODES = {
    NoOperator: ExitCode.NO_OPERATOR,
    TimedOut: ExitCode.TIMED_OUT,
    WriteInDoubt: ExitCode.NO_CLUSTER,
    ConfigError: ExitCode.NO_CLUSTER,
}


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        yield
    except (Failure, InputError, ConfigError) as error:
        for line in str(error).splitlines() if isinstance(error, InputError) else [str(error)]:
            tell(line, "error")
        code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), ExitCode.FAILED)
        raise typer.Exit(code) from None
    except ApiError as error:
        message, code = _explained(error)
        tell(message, "error")
        raise typer.Exit(code) from None
    except orjson.JSONDecodeError:
        tell(
            "the server at the cluster's address is not a Kubernetes API server: check the kubeconfig and any proxy",
            "error",
        )
        raise typer.Exit(ExitCode.NO_CLUSTER) from None
    except KeyboardInterrupt:
        raise typer.Exit(ExitCode.INTERRUPTED) from None


def _explained(error: ApiError) -> tuple[str, ExitCode]:
    if isinstance(error, LoginFailed) or error.status == HTTPStatus.FORBIDDEN:
        return error.message, ExitCode.FORBIDDEN
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "the cluster does not accept your credentials: log in again", ExitCode.FORBIDDEN
    # For an object that is missing, the server names it; for a kind that it does not serve, it cannot.
    if error.status == HTTPStatus.NOT_FOUND and not error.message.endswith('" not found'):
        return (
            "this cluster does not have Rondo's CRDs: install or upgrade the chart, or apply crds/",
            ExitCode.NO_CLUSTER,
        )
    return (error.report, ExitCode.NO_CLUSTER) if error.is_passing else (error.message, ExitCode.FAILED)
