"""Turns a failure into a message for the asker, and logs its cause."""

import structlog

from bot.core.errors import QuestionError, StoreError
from bot.render import answers
from bot.render.blocks import Json
from bot.slack.failures import SlackError

log = structlog.get_logger()


def apology(error: Exception) -> Json:
    """Only the log gets details, which may name hosts, files or repositories."""
    match error:
        case QuestionError():
            return answers.problem(str(error), error.suggestion)
        case StoreError():
            log.error("cannot answer", error=str(error))
            return answers.problem("My database is unavailable just now. Try again in a moment.")
        case SlackError():
            log.warning("cannot answer", error=str(error))
            return answers.problem(f"I could not finish that: {error}.")
        case TimeoutError():
            log.warning("cannot answer", error="timed out")
            return answers.problem("That took too long, and I gave up. Try again in a moment.")
        case _:
            log.error("cannot answer", exc_info=error)
            return answers.problem("Something went wrong on my side. My log has the details.")
