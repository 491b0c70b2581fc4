"""How often, and for whom: `weekly`, `every morning`, `subscribe me`, `this channel`."""

from bot.core.errors import QuestionError
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.schedule import WEEKDAYS, Cadence
from bot.core.language.sentence import NAMES, Sentence
from bot.core.language.timespans import DAY, Window

_DAY_NAMES = "|".join(name + ending for name in WEEKDAYS for ending in ("", "s"))
# None is a cadence that does not exist.
_CADENCES: Phrases[Cadence | None] = Phrases({
    "live": "live; immediately; instantly; realtime; real-time; in? real time; right away; as they land|happen|come",
    "daily": "daily; every|each|per day|morning; once a|per|every day; everyday",
    "weekly": "weekly; every|each|per week; once a|per|every week",
    None: f"""
        monthly|hourly|quarterly|yearly|annually|biweekly|bi-weekly|fortnightly|nightly|bimonthly|weekdays;
        every|each|per hour|month|quarter|year|fortnight|night|evening|weekday|minute|{_DAY_NAMES};
        once a|an|per|every hour|month|quarter|year|fortnight; twice a|per? day|week|month|daily|weekly;
        every other|two|three|few|2|3|4|5|6|10|12|15|30 day|week|minutes|hours|days|weeks|months;
        on {"|".join(name + "s" for name in WEEKDAYS)}
    """,
})  # fmt: skip
_DELIVERIES = word_set("send post deliver")
_THE_ASKER = word_set("me myself dm privately personally personal")
_WHAT_IS_OWNED = word_set("subscription subscriptions watch watches subs notifications alerts dms")
_THE_CHANNEL = word_set("channel us here everyone we our")


def read_cadence_phrase(sentence: Sentence, at: int) -> bool:
    """Before its words are taken for a time."""
    found = _CADENCES.at(sentence.keys, at)
    return found is not None and found[1] > at + 1 and sentence.mark(at, found[1], "CADENCE")


def settle_cadence(sentence: Sentence) -> None:
    """Once the verb is known. With a verb that has no cadence, `weekly` is a word like any other."""
    said = [(at, *found) for at in range(len(sentence.tokens)) if (found := _cadence_at(sentence, at))]
    is_regular = sentence.has("CADENCE") and sentence.query.verb == "digest"
    is_an_order = bool(said) and sentence.has(*_DELIVERIES) and not sentence.has("TIME", "RANGE")
    if sentence.query.verb in ("list", "digest") and (is_regular or is_an_order):  # "send me rocdl every week"
        sentence.note(verb="subscribe")
    for at, cadence, text in said:
        if sentence.verb.takes_cadence and cadence is None:
            raise QuestionError(f"A subscription cannot be “{text}”. It is live, daily or weekly.")
        if sentence.query.verb == "digest" and text == "monthly" and sentence.query.window == Window():
            sentence.note(window=Window(int(sentence.now.timestamp()) - 30 * DAY))
        elif cadence and (sentence.verb.takes_cadence or sentence.query.verb == "digest"):
            if sentence.query.cadence not in (None, cadence):
                raise QuestionError(f"Choose one of {sentence.query.cadence} and {cadence}.")
            sentence.note(cadence=cadence)
        elif sentence.keys[at] == "CADENCE":
            sentence.set_aside(at, at + 1)
        else:
            continue
        sentence.keys[at] = "CHAT"
    if sentence.has("DIGEST") and not sentence.query.cadence:
        sentence.note(cadence="weekly")


def _cadence_at(sentence: Sentence, at: int) -> tuple[Cadence | None, str] | None:
    if sentence.keys[at] not in ("CADENCE", "VERB", "DIGEST"):
        found = _CADENCES.at(sentence.keys, at)
        return (found[0], sentence.keys[at]) if found else None
    words = sentence.text(at).casefold().split()
    found = _CADENCES.at(words, 0)
    return (found[0], " ".join(words[: found[1]])) if found else None


def settle_subscriber(sentence: Sentence) -> None:
    """`me` asks for a personal watch, unless the channel is named too."""
    if not (sentence.verb.takes_cadence or sentence.query.verb == "subscriptions"):
        return
    keys, subject = sentence.keys, sentence.keys.index("VERB") + 1 if sentence.has("VERB") else -1
    is_another = keys[subject] in ("AUTHOR", "AREA") or sentence.text(subject).startswith("#")
    if is_another and keys[subject + 1] in ("to", "from") and keys[subject + 2] in NAMES - {"AUTHOR"}:
        raise QuestionError(
            f"I cannot do that for {sentence.text(subject)}: only for this channel, or for you with “me”."
        )
    plain = (at for at in range(len(sentence.tokens)) if not sentence.tokens[at].term and sentence.keys[at] != "TEXT")
    words = {word for at in plain for word in sentence.text(at).casefold().split()}
    is_own = not words.isdisjoint(_THE_ASKER) or ("my" in words and not words.isdisjoint(_WHAT_IS_OWNED))
    is_told = "i" in words and (sentence.query.verb == "subscriptions" or not words.isdisjoint(("notified", "alerted")))
    sentence.note(
        is_personal=(is_own or is_told) and words.isdisjoint(_THE_CHANNEL),
        is_all=not words.isdisjoint(("all", "everything")),
    )
