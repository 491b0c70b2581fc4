"""How often: `weekly`, `every morning`, `from now on`."""

from bot.core.errors import QuestionError
from bot.core.language.numbers import number_of
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.sentence import NAMES, Sentence
from bot.core.query.schedule import WEEKDAYS, Cadence
from bot.core.query.timespans import DAY, Window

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
_DELIVERIES = word_set("send post deliver announce")
_CERTAIN_ONES = word_set("the last latest recent newest list COMMIT")
_ONGOING = Phrases({True: "from now|here on; going forward"})


def read_cadence_phrase(sentence: Sentence, at: int) -> bool:
    """Before its words are taken for a time."""
    if ongoing := _ONGOING.at(sentence.keys, at):
        return sentence.mark(at, ongoing[1], "ONGOING")
    found = _CADENCES.at(sentence.keys, at)
    return found is not None and found[1] > at + 1 and sentence.mark(at, found[1], "CADENCE")


def settle_cadence(sentence: Sentence) -> None:
    """Once the verb is known. With a verb that has no cadence, `weekly` is a word like any other."""
    said = [(at, *found) for at in range(len(sentence.tokens)) if (found := _cadence_at(sentence, at))]
    is_regular = sentence.has("CADENCE") and sentence.query.verb == "digest"
    is_an_order = (bool(said) and sentence.has(*_DELIVERIES)) or _is_a_standing_order(sentence)
    if sentence.query.verb in ("list", "digest") and (
        is_regular or (is_an_order and not sentence.has("TIME", "RANGE"))
    ):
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


def _is_a_standing_order(sentence: Sentence) -> bool:
    """`post docs/ commits here`, but not `post the last 5 commits here` or `post a digest here`."""
    keys = sentence.keys
    is_for_the_channel = sentence.has("here", "channel") and sentence.has(*_DELIVERIES) and sentence.has(*NAMES)
    is_of_certain_ones = not _CERTAIN_ONES.isdisjoint(keys) or any(map(number_of, keys))
    return not is_of_certain_ones and (
        sentence.has("ONGOING") or (is_for_the_channel and sentence.query.verb == "list")
    )


def _cadence_at(sentence: Sentence, at: int) -> tuple[Cadence | None, str] | None:
    if sentence.keys[at] not in ("CADENCE", "VERB", "DIGEST"):
        found = _CADENCES.at(sentence.keys, at)
        return (found[0], sentence.keys[at]) if found else None
    words = sentence.text(at).casefold().split()
    found = _CADENCES.at(words, 0)
    return (found[0], " ".join(words[: found[1]])) if found else None
