"""What the parser and the help know of a verb. Each verb states its own, in `bot/services/verbs/`."""

from typing import Literal, NamedTuple


class Usage(NamedTuple):
    """A line of the help. `{area}` and `{folder}` in an example stand for ones of this workspace."""

    examples: tuple[str, ...]
    meaning: str


class VerbWords(NamedTuple):
    """How a verb is typed. `name` is what `Query.verb` holds."""

    name: str
    usage: tuple[Usage, ...]
    # In lower case, of one word or several. A verb with none is implied by the terms.
    spellings: tuple[str, ...] = ()
    # Where a spelling is the verb; elsewhere it is a word to look for, as in `http status`.
    position: Literal["first", "anywhere", "alone"] = "first"
    takes_cadence: bool = False
    # Whether all that follows it, but for a time or range, is kept as typed in `Query.free_text`.
    takes_free_text: bool = False
