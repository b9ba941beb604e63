import json
import logging

import pytest

from rondo.runtime.logs import configure_logging
from rondo.runtime.settings import LogFormat, LogLevel

logger = logging.getLogger("rondo.example")


@pytest.fixture(autouse=True)
def restore_logging():
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    root.handlers.clear()
    yield
    root.handlers[:] = handlers
    root.setLevel(level)
    logging.getLogger("rondo").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def log_a_failure():
    token = "hunter" + "2"
    try:
        raise ValueError(len(token))
    except ValueError:
        logger.exception("it %s", "failed", extra={"object": "team/report"})


def test_json_is_one_object_a_line_with_the_extra_fields(capsys):
    configure_logging(LogLevel.INFO, LogFormat.JSON)
    log_a_failure()
    (line,) = capsys.readouterr().err.splitlines()
    record = json.loads(line)
    assert record.pop("timestamp").endswith("Z")
    assert record.pop("exception").endswith("ValueError: 7")
    assert record == {"level": "error", "logger": "rondo.example", "message": "it failed", "object": "team/report"}


def test_text_has_the_fields_and_a_traceback_without_local_variables(capsys):
    configure_logging(LogLevel.INFO, LogFormat.TEXT)
    log_a_failure()
    text = capsys.readouterr().err
    assert all(part in text for part in ("it failed", "object=team/report", "ValueError: 7"))
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (LogLevel.DEBUG, ["rondo debug", "rondo warning", "kopf warning", "aiohttp warning"]),
        (LogLevel.INFO, ["rondo warning", "kopf warning", "aiohttp warning"]),
        (LogLevel.ERROR, []),
    ],
)
def test_libraries_say_nothing_below_a_warning(capsys, level, expected):
    configure_logging(level, LogFormat.JSON)
    for name in ("rondo", "kopf", "aiohttp"):
        logging.getLogger(f"{name}.example").debug("%s debug", name)
        logging.getLogger(f"{name}.example").warning("%s warning", name)
    assert [json.loads(line)["message"] for line in capsys.readouterr().err.splitlines()] == expected
