"""Failures whose message is meant for a person. Anything else is a bug."""


class CommitcastError(Exception):
    """Shown without a traceback."""


class InputError(CommitcastError):
    """Bad arguments, configuration, records or question."""


class SourceError(CommitcastError):
    """A repository could not be read."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StoreError(CommitcastError):
    """The database is unreachable, full or not ours."""


class QuestionError(InputError):
    """A question that cannot be answered as typed, with one that can where there is one."""

    def __init__(self, message: str, suggestion: str | None = None) -> None:
        super().__init__(message)
        self.suggestion = suggestion


class RebuildingError(QuestionError):
    """What is needed is being worked out again from the commits, and cannot be relied on until that ends."""

    def __init__(self, what: str, done: int, total: int) -> None:
        self.progress = f"I am working out {what} ({done * 100 // total}% done)."
        super().__init__(f"{self.progress} Try again in a moment.")
