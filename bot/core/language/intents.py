"""Which verb a sentence asks for: by the verb's own spellings, or in other words."""

from itertools import pairwise

from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import (
    ALWAYS_CHAT,
    COULD_BE_CHAT,
    COURTESIES,
    MODIFIERS,
    PLURAL_NOUNS,
    PREPOSITIONS,
    TOPIC_MARKERS,
)
from bot.core.language.phrases import Phrases, word_set
from bot.core.language.sentence import NAMES, PLACES, Sentence
from bot.core.language.verb_words import VerbWords

# These are the verb wherever they stand.
_PHRASINGS = Phrases({
    "subscribe": """
        notify|alert|ping|dm|warn me|us; notify|alert|tell this|the channel; sign me|us up;
        keep me|us|this channel? posted|updated|informed|notified; keep me|us in the loop; keep me|us up to date;
        keep an eye on; give me|us a heads|heads-up up? when|whenever|if; tell me|us whenever; let me|us know whenever;
        tell me|us every|each time;
        get|be notified|alerted|pinged|told; get|receive|enable notifications|alerts; turn on notifications|alerts;
        start following|watching|tracking|posting; add|create a? new? subscription|watch; set up a? subscription|watch
    """,
    "unsubscribe": """
        stop following|watching|tracking|posting|sending|notifying|telling|alerting|pinging|subscribing; unfollow;
        unwatch; unsub; no longer follow|watch; do not follow|watch|notify|post; opt me|us? out;
        cancel|remove|delete|drop|end|stop my|our|the|this|all? my|our|the? subscription|subscriptions;
        turn off notifications|alerts; stop|disable the|all|my? notifications|alerts
    """,
    "subscriptions": """
        am|are|is i|we|this channel? subscribed|following|watching|tracking to?; my|our subscriptions|watches|subs;
        do|does i|we|this channel? follow|watch|track|subscribe to?; channel subscriptions|follows;
        i|we am|are subscribed|following|watching to?; who is|has? subscribed|subscribes to?
    """,
    "catch up": """
        catch me|us? up; catchup; catch-up; fill me|us in; what did|have i|we miss|missed; bring|get me|us up to speed
    """,
    "digest": """
        the gist; big picture; high-level|high level? overview|summary|view; sum up; summarize;
        summarise; recap; tldr; rundown; roundup; round-up; most important|significant|notable|interesting;
        daily|weekly|monthly summary|report|overview|recap
    """,
    "who": """
        whom; which|what team|group owns|maintains; anyone|anybody|someone|somebody here? know|knows|familiar;
        point of contact; code owner|owners;
        go-to person; how many people|authors|contributors|developers|devs;
        which|what people|person|authors|contributors|developers|devs|engineers|engineer|developer|folks
    """,
    "help": """
        what can you|i|we do|ask|type; how do|does|can|to i|you|this|it|we? use|work|works; what do you do;
        what|who are you; what is this bot?; how do|can|to i|we? subscribe|unsubscribe|search|ask|follow|filter
    """,
    "status": "are you up|alive|ok|working|running|there|healthy; is the? bot up|alive|ok|working|running|down|healthy",
    "areas": "which|what areas|components; busiest areas; most active areas; list of areas",
})  # fmt: skip
# These are words that commits use too. They are the verb only before or after what is certainly a name.
_BESIDE_A_NAME = Phrases({
    "subscribe": "follow; watch; track; monitor; sub",
    "unsubscribe": "mute; stop",
    "digest": "summary; overview; highlights; synopsis",
})  # fmt: skip
_ALONE = Phrases({"help": "usage; commands; manual; syntax; examples; instructions", "status": "health"})
# Alone, they answer an earlier message, of which nothing is remembered.
_REPLIES = COURTESIES | word_set("nope more again great cool nice")
_GREETINGS = _REPLIES | word_set("there you bot that helped helps , .")
_ROLES = word_set("""
    owner owners ownership maintainer maintainers expert experts contributor contributors authors committers committer
    reviewer reviewers poc sme guru specialist
""")
# In a question for people, these ask for nothing more.
_OF_PEOPLE = _ROLES | word_set("""
    author person developers developer devs dev engineers engineer responsible charge familiar knowledgeable expertise
    experience experienced knowledge main primary lead leads leading top right best go-to active ask talk speak contact
    reach ping review reviews know own maintain maintaining understands understand looks handles help question questions
    develops develop takes care issues bugs runs drives manages looks after code work go good change out key biggest
    core frequent frequently prolific often touch write writes assign bug issue
""")
_OF_SUBSCRIPTIONS = word_set("""
    channel whenever time notifications notification alerts post posts posted send sent anymore longer feed directly
    privately personally private dm dms subscriptions subscription follow updates want like start future announce
    deliver pings
""")
_OF_THE_BOT = word_set("available configured defined exist bot current channel syntax commands my")
_CANCELLING = word_set("cancel remove delete drop end stop")
_TO_BE_TOLD = Phrases({
    True: """
        let me|us know about|of all|any? new|future|upcoming;
        inform me|us about|of all|any? new|future|upcoming;
        tell me|us about|of all|any? future|upcoming
    """
})  # fmt: skip
_NO_MORE = Phrases({True: "no more|further of|from? the?; enough of|with? the?"})
_AS_MARKDOWN = Phrases({True: "formatted? as|in markdown|md format|form?; markdown format; --markdown"})
_SIGNS_OF_AN_ORDER = word_set("please pls plz thanks notifications alerts posts pings")
_PAST = word_set("was were did last")


def read_phrasing(sentence: Sentence, at: int) -> bool:
    """A verb in several words, which no area of one word can be mistaken for."""
    found = _spelt(sentence, at) or _PHRASINGS.at(sentence.keys, at)
    if not found or found[1] == at + 1:
        return _read_request_to_be_told(sentence, at)
    return _mark_phrasing(sentence, at, found[1], found[0])


def _mark_phrasing(sentence: Sentence, start: int, end: int, name: str) -> bool:
    """`what is this` asks about the bot only if nothing else is named."""
    is_of_the_bot = name in ("help", "status") and sentence.keys[start] != "how"
    return (not is_of_the_bot or _is_all_chat(sentence, start, end)) and _mark(sentence, start, end, name)


def _read_request_to_be_told(sentence: Sentence, at: int) -> bool:
    """`tell me when docs/ changes` is about the future, and `tell me when docs/ changed` about the past."""
    keys = sentence.keys
    end = at + (3 if keys[at] == "let" else 2)
    if (
        keys[at] not in ("tell", "let", "message")
        or keys[at + 1] not in ("me", "us")
        or keys[end] not in ("when", "if")
    ):
        return False
    rest = keys[end:]
    is_past = any(
        key in _PAST or (key.endswith("ed") and before not in ("is", "are", "gets", "get"))
        for before, key in pairwise(rest)
    )
    is_future = keys[end] == "when" or (
        not {"changes", "lands", "touches", "gets"}.isdisjoint(rest) and "there" not in rest
    )
    return is_future and not is_past and _mark(sentence, at, end, "subscribe")


def read_verb(sentence: Sentence, at: int) -> bool:
    """A verb in one word, once the names around it are known."""
    keys = sentence.keys
    if found := _spelt(sentence, at):
        verb = _verb_named(sentence, found[0])
        return verb is not None and _is_in_position(sentence, at, verb) and _mark(sentence, at, found[1], verb.name)
    if found := _PHRASINGS.at(keys, at):
        return _mark_phrasing(sentence, at, found[1], found[0])
    if keys[at] in _CANCELLING and sentence.has("subscription", "subscriptions"):
        return _mark(sentence, at, at + 1, "unsubscribe")
    if keys[at] == "add" and sentence.has("subscription", "subscriptions"):
        return _mark(sentence, at, at + 1, "subscribe")
    if told := _TO_BE_TOLD.at(keys, at):
        return not sentence.has("TIME", "RANGE") and _mark(sentence, at, told[1], "subscribe")
    if enough := _NO_MORE.at(keys, at):
        return _read_no_more(sentence, at, enough[1])
    if found := _ALONE.at(keys, at):
        return _is_all_chat(sentence, at, at + 1) and _mark(sentence, at, found[1], found[0])
    if found := _BESIDE_A_NAME.at(keys, at):
        return _is_beside_a_name(sentence, at, found[0]) and _mark(sentence, at, found[1], found[0])
    if keys[at] in _ROLES and not (sentence.is_unknown(at + 1) or sentence.is_in_a_phrase(at)):
        is_of_something = sentence.has(*PLACES) or keys[at + 1] in PREPOSITIONS or keys[at - 1] in _OF_PEOPLE
        is_meant = (is_of_something or keys[at].endswith("s")) and keys[at - 1] not in TOPIC_MARKERS | {"by", "from"}
        return is_meant and _mark(sentence, at, at + 1, "who")
    return False


def _read_no_more(sentence: Sentence, start: int, end: int) -> bool:
    """`no more cpu please` is an order. Without such a word it may as well be a question, so it changes nothing."""
    keys = sentence.keys
    if keys[end] not in PLACES or not (COURTESIES | {",", "."}).issuperset(keys[:start]):
        return False
    if _SIGNS_OF_AN_ORDER.isdisjoint(keys) or sentence.has("just", "only", "but"):  # "no more cpu, just docs/"
        name = sentence.text(end)
        raise QuestionError(
            f"Nothing was changed. To stop following it, say “unsubscribe {name}”; to leave it out, “not {name}”."
        )
    return _mark(sentence, start, end, "unsubscribe")


def read_markdown(sentence: Sentence, at: int) -> bool:
    """`notes as markdown`, but not `notes in markdown files`, which is a path by now."""
    if sentence.query.verb != "notes" or not (found := _AS_MARKDOWN.at(sentence.keys, at)):
        return False
    sentence.note(as_markdown=True)
    return sentence.mark(at, found[1], "CHAT")


def read_verbs_company(sentence: Sentence, at: int) -> bool:
    """The words that go with the verb that was found."""
    key, verb = sentence.keys[at], sentence.verb
    if verb.takes_cadence:
        is_company = key in _OF_SUBSCRIPTIONS
    elif verb.name == "who" or sentence.has("who"):
        is_company = key in _OF_PEOPLE and sentence.keys[at - 1] not in TOPIC_MARKERS
    else:
        is_company = (verb.position == "alone" and key in _OF_THE_BOT) or (verb.name == "digest" and key == "summary")
    return is_company and not sentence.is_in_a_phrase(at) and sentence.mark(at, at + 1, "CHAT")


def asks_for_help(sentence: Sentence) -> bool:
    """`help` and a topic, whatever it is, or a greeting alone. But `help me find` is a request."""
    keys = sentence.keys
    if keys[0] in ("help", "--help", "-h"):
        return keys[1] not in ("me", "us", "find", "finding")
    return _GREETINGS.issuperset(keys[: len(sentence.tokens)]) and not _REPLIES.isdisjoint(keys)


def _spelt(sentence: Sentence, at: int) -> tuple[str, int] | None:
    """The longest spelling of a verb."""
    key, found = sentence.keys[at], None
    for verb in sentence.vocabulary.verbs:
        for spelling in verb.spellings:
            if spelling.startswith(key) and (words := spelling.split()) == sentence.keys[at : at + len(words)]:
                found = max(found or ("", 0), (verb.name, at + len(words)), key=lambda each: each[1])
    longer = _PHRASINGS.at(sentence.keys, at) if found else None
    return longer if found and longer and longer[1] > found[1] else found


def _verb_named(sentence: Sentence, name: str) -> VerbWords | None:
    return next((verb for verb in sentence.vocabulary.verbs if verb.name == name), None)


def _is_in_position(sentence: Sentence, at: int, verb: VerbWords) -> bool:
    """`status` alone is the verb; in `http status` and `crash on subscribe` it is a word to look for."""
    keys = sentence.keys
    if verb.position == "anywhere":
        return keys[at - 1] not in TOPIC_MARKERS and not (verb.name == "who" and keys[at - 1] in ("people", "those"))
    if verb.name == "subscriptions" and keys[at + 1] in ("to", "for") and keys[at + 2] in NAMES:
        return _is_all_chat(sentence, at, len(sentence.tokens))
    if verb.position == "alone" or verb.name == "help":
        return _is_all_chat(sentence, at, at + 1)
    is_a_topic = keys[at - 1] in TOPIC_MARKERS | PREPOSITIONS - {"to"} or not PLURAL_NOUNS.isdisjoint(keys[:at])
    if keys[at + 1] in PLURAL_NOUNS and not verb.takes_cadence:  # "notes changes", where files are named so
        is_a_topic = is_a_topic or sentence.vocabulary.names_a_part(keys[at])
    before = (each for each in range(start_of_clause(sentence, at), at) if keys[each] not in ("daily", "weekly"))
    return not is_a_topic and not any(map(sentence.is_unknown, before))


def _is_beside_a_name(sentence: Sentence, at: int, verb: str) -> bool:
    keys = sentence.keys
    if keys[at - 1] in TOPIC_MARKERS or sentence.is_in_a_phrase(at):
        return False
    if verb == "digest":
        return not (sentence.is_unknown(at - 1) or sentence.is_unknown(at + 1))
    before = keys[start_of_clause(sentence, at) : at]
    if not all(key in COULD_BE_CHAT or key in ("CHAT", "channel") for key in before) or PLURAL_NOUNS & set(before):
        return False
    if keys[at - 1] in PREPOSITIONS - {"to"} or keys[at + 1] in ("up", "down") or sentence.has("TIME", "RANGE"):
        return False
    subject = next(each for each in range(at + 1, len(keys)) if keys[each] not in ALWAYS_CHAT | MODIFIERS)
    is_a_folder = sentence.is_unread(subject) and keys[subject + 1] in ("folder", "directory")
    return keys[subject] in NAMES or keys[subject] == "my" or is_a_folder or keys[at - 1] in ("please", "to")


def start_of_clause(sentence: Sentence, at: int) -> int:
    return next((each + 1 for each in reversed(range(at)) if sentence.keys[each] in (",", ".")), 0)


def _is_all_chat(sentence: Sentence, start: int, end: int) -> bool:
    others = (*sentence.keys[:start], *sentence.keys[end:])
    return all(key in ALWAYS_CHAT or key in _OF_THE_BOT or key in ("", "CHAT", "need", "want", "see") for key in others)


def _mark(sentence: Sentence, start: int, end: int, name: str) -> bool:
    if not (verb := _verb_named(sentence, name)):
        return False
    if verb.takes_free_text:
        said = sentence.text(start, end)
        raise QuestionError(f"Put “{said}” first, and all the rest after it.")
    known = sentence.verb
    if known.name == "list":
        sentence.note(verb=name)
    elif name == "digest" and known.takes_cadence:  # "subscribe auth digest"
        return sentence.mark(start, end, "DIGEST")
    elif known.name == "digest" and verb.takes_cadence:
        sentence.keys[sentence.keys.index("VERB")] = "DIGEST"
        sentence.note(verb=name)
    elif name != known.name and verb.takes_cadence and known.takes_cadence:
        raise QuestionError("Nothing was changed. Subscribe and unsubscribe in two separate commands.")
    elif name != known.name:
        return False
    return sentence.mark(start, end, "VERB")
