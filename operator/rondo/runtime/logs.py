"""Renders the standard library's log records, with their `extra` fields, as text or as JSON."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor

from rondo.runtime.settings import LogFormat, LogLevel

_KOPF_EXTRAS = ("settings", "k8s_skip", "k8s_ref")


def configure_logging(level: LogLevel, format: LogFormat) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                structlog.processors.TimeStamper(fmt="iso", utc=True),
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ExtraAdder(),
                _drop_kopf_extras,
            ],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *_renderers(format)],
        )
    )
    threshold = logging.getLevelNamesMapping()[level.upper()]
    # Libraries stay at warnings: at lower levels they print whole objects, whose templates may hold secrets.
    logging.basicConfig(handlers=[handler], level=max(threshold, logging.WARNING), force=True)
    logging.getLogger("rondo").setLevel(threshold)
    logging.captureWarnings(True)


def _renderers(format: LogFormat) -> list[Processor]:
    if format is LogFormat.JSON:
        return [
            structlog.processors.format_exc_info,
            structlog.processors.EventRenamer("message"),
            structlog.processors.JSONRenderer(),
        ]
    # The default traceback prints local variables, and so would print credentials.
    return [structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)]


def _drop_kopf_extras(_logger: object, _method: str, event: EventDict) -> EventDict:
    return {field: value for field, value in event.items() if field not in _KOPF_EXTRAS}
