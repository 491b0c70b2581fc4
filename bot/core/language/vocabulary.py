"""What the readers of a question may ask of the history."""

from collections.abc import Sequence
from typing import Protocol

from bot.core.language.verb_words import VerbWords
from bot.core.query.query import Term


class Vocabulary(Protocol):
    """What the history that the asker may see says of a word."""

    @property
    def verbs(self) -> Sequence[VerbWords]: ...

    def area(self, name: str) -> str | None:
        """The proper name of the area that answers to this."""

    def repo(self, name: str) -> str | None: ...

    def is_branch(self, name: str) -> bool: ...

    def is_person(self, name: str) -> bool: ...

    def is_path(self, name: str) -> bool: ...

    def is_commit(self, reference: str) -> bool: ...

    def is_tag(self, name: str) -> bool:
        """Also true of a release's bare version, and of whatever else can end a range."""

    def code_has(self, term: Term) -> bool:
        """Whether any commit matches this term of the code. False for as long as the code has not been read."""

    def is_in_messages(self, word: str) -> bool: ...

    def has_kind(self, name: str) -> bool: ...

    def release_before(self, name: str) -> str | None: ...

    def link(self, url: str) -> Term | None:
        """The path or range that a link into one of the repositories shows."""

    def slack_user(self, user_id: str | None) -> str:
        """`Name <address>` of a mentioned user, or for None of the asker."""

    def uses(self, word: str) -> int:
        """How many commits have the word."""

    def names_a_part(self, word: str) -> bool:
        """Whether files or folders that are often changed are named with it."""

    def names_a_file(self, word: str) -> bool:
        """Whether any file or folder is named with it, as few are with an everyday word."""

    def is_phrase(self, text: str) -> bool:
        """Whether commits that have these words often have them in a row."""

    def odds_of_a_name(self, word: str) -> float:
        """The commits by someone of this name, for each that uses it as a plain word."""

    def mended(self, word: str) -> str | None:
        """The keyword, area or person that it is a slip for."""
