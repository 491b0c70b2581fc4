"""Structured logs: JSON lines, or readable ones on a terminal."""

import logging
import sys

import structlog

# Not "commitcast": Bolt sets the level of the logger that has its app's name, at every request.
_NAME = "bot"


def configure(level: int = logging.INFO) -> None:
    stamp: list[structlog.typing.Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso")]
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    # Tracebacks are made into plain text first: a rich one would show local variables, and so secrets.
    last: list[structlog.typing.Processor] = [
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.format_exc_info,
        renderer,
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=last, foreign_pre_chain=stamp))
    handler.addFilter(_is_not_about_a_malformed_request)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger(_NAME).setLevel(level)
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamp, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger(_NAME),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def _is_not_about_a_malformed_request(record: logging.LogRecord) -> bool:
    """aiohttp quotes the offending line, which may be an Authorization header. The sender gets its 400."""
    error = record.exc_info[1] if record.exc_info else None
    return not type(error).__module__.startswith("aiohttp.http_exceptions")
