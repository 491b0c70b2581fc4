"""What comes of subscribing and unsubscribing."""

from dataclasses import dataclass, field

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import Filter


@dataclass
class Subscribed:
    """A subscription that was saved, and how busy it would have been."""

    subscription: Subscription
    spelt_out: Filter
    per_week: float
    was_already: bool
    unmatched: Filter
    is_personal: bool = False


@dataclass
class Doubt:
    """Why a subscription is not saved until its asker confirms it."""

    text: str
    spelt_out: Filter
    per_week: float
    # Unquoted words that every commit would have to contain.
    loose: tuple[str, ...] = ()
    # What was typed and would have no bearing on it.
    set_aside: tuple[str, ...] = ()
    # Clauses that no commit has matched.
    unmatched: Filter = ()
    # Whether each clause can match, but none of the commits matches them all.
    is_contradictory: bool = False
    # What may have been meant instead.
    suggestions: tuple[str, ...] = ()


@dataclass
class Following:
    """What a channel or a person follows, after dropping `removed`."""

    subscriptions: list[Subscription]
    removed: list[Subscription] = field(default_factory=list)
    note: str | None = None
    is_personal: bool = False
    # Whether there may be more, which the asker is not to know of.
    is_partial: bool = False
