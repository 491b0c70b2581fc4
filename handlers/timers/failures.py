"""Logs the failure of work that nobody is waiting for."""

import structlog

from bot.core.errors import CommitcastError

log = structlog.get_logger()


def report(event: str, error: Exception, **facts: object) -> None:
    log.error(event, error=str(error), exc_info=not isinstance(error, CommitcastError) and error, **facts)
