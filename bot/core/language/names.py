"""Areas, repositories, branches, paths and single commits."""

import re

from bot.core.commits.paths import has_wildcard
from bot.core.commits.words import tokens
from bot.core.errors import QuestionError
from bot.core.language.authors import author_term
from bot.core.language.chat.chat_words import ALWAYS_CHAT, AUXILIARIES, PREPOSITIONS
from bot.core.language.faults.pasted import pasted_path
from bot.core.language.phrases import skip, word_set
from bot.core.language.sentence import PLACES, QUOTED, Sentence
from bot.core.language.time.periods import SECONDS
from bot.core.language.vocabulary import Vocabulary
from bot.core.query.query import Term, TermKind, owner_name

_PREFIX = re.compile(r"(repo|branch|area|owner|path|file|dir|author|by):(?!:|//)(.*)", re.IGNORECASE)
_PREFIXED: dict[str, TermKind] = {"repo": "repo", "branch": "branch", "area": "area"}
_NUMBER = re.compile(r"(?:(?:pr|mr|cl|gh)[-#!]?|pull/|[#!])([0-9]{1,9})")
_NUMBER_ELSEWHERE = re.compile(r"(?:([\w.-]+(?:/[\w.-]+)*)[#!])([0-9]{1,9})")
_SHA = re.compile(r"[0-9a-f]{6,64}")
_URL = re.compile(r"(https?://)?(?(1)\S+|(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev)/\S+/\S+)")
_SLASHED_WORDS = re.compile(r"@?[\w-]+/[\w-]+")
_REVIEW_NOUNS = word_set("pr mr cl pull review issue bug")
_FOLDER_NOUNS = word_set("folder folders directory directories dir subfolder subdirectory subtree")
_EXTENSIONS = {"python": "py", "markdown": "md", "rust": "rs", "typescript": "ts", "javascript": "js", "header": "h"}
_LONGEST_AREA = 4  # words


def read_quoted(sentence: Sentence, at: int) -> bool:
    if sentence.keys[at] != QUOTED:
        return False
    text = sentence.text(at)
    if sentence.keys[at - 1] == "file" and (path := pasted_path(text, sentence.vocabulary)):  # as Python prints it
        return sentence.mark_term(at - 1, at + 1, Term("path", path))
    area = sentence.vocabulary.area(text) if " " in text else None
    return sentence.mark_term(at, at + 1, Term("area", area) if area else text_term(text))


def text_term(text: str) -> Term:
    if not tokens(text):
        raise QuestionError(f"“{text}” has no letter or digit to look for.", "help")
    return Term("text", text)


def read_long_area(sentence: Sentence, at: int) -> bool:
    for count in range(min(_LONGEST_AREA, len(sentence.tokens) - at), 1, -1):
        if area := sentence.vocabulary.area(" ".join(sentence.keys[at : at + count])):
            return sentence.mark_term(at, at + count, Term("area", area))
    return False


def read_area(sentence: Sentence, at: int) -> bool:
    area = area_named(sentence.keys[at], sentence.vocabulary)
    return area is not None and sentence.mark_term(at, at + 1, Term("area", area))


def area_named(word: str, vocabulary: Vocabulary) -> str | None:
    """Also as its channel or with other punctuation: `#auth`, `wi-fi`."""
    word = word.removeprefix("#")
    return vocabulary.area(word) or (None if word.isalnum() else vocabulary.area(re.sub("[-_]", "", word)))


def read_prefixed(sentence: Sentence, at: int) -> bool:
    if not sentence.is_unread(at) or not (found := _PREFIX.fullmatch(sentence.text(at))):
        return False
    prefix, end = found[1].lower(), at + (1 if found[2] else 2)
    if not (value := found[2] or sentence.text(at + 1)):
        raise QuestionError(f"“{found[0]}” needs a name after it.")
    if prefix in ("author", "by"):
        return sentence.mark_term(at, end, author_term(sentence, value))
    if prefix == "owner":  # a team, a handle or an address, as CODEOWNERS has them
        return sentence.mark_term(at, end, Term("owner", owner_name(value)))
    name = sentence.vocabulary.area(value) if prefix == "area" else None
    return sentence.mark_term(at, end, Term(_PREFIXED.get(prefix, "path"), name or value))


def read_place(sentence: Sentence, at: int) -> bool:
    """`on main`, `branch release/1.0`, `the quill repo`."""
    keys, vocabulary = sentence.keys, sentence.vocabulary
    is_opened = keys[at] in ("in", "on", "to", "into", "for", "of")
    start = skip(keys, at + 1, "the") if is_opened else at
    label = keys[start] if keys[start] in ("branch", "repo", "repository") else ""
    name_at = start + 1 if label else start
    if not label and keys[name_at + 1] in ("branch", "branches", "repo", "repository"):
        label = keys[name_at + 1]
    if not (is_opened or label) or not sentence.is_unread(name_at):
        return False
    name, end = sentence.text(name_at), start + (2 if label else 1)
    if not label and (vocabulary.area(name) or sentence.is_in_a_phrase(name_at)):
        return False
    if not label.startswith("repo") and vocabulary.is_branch(name) and (label or not has_wildcard(name)):
        return sentence.mark_term(at, end, Term("branch", name))
    if not label.startswith("branch") and (repo := vocabulary.repo(name)):
        is_before_a_version = keys[end][:1].isdecimal() or (keys[end].startswith("v") and keys[end][1:2].isdecimal())
        return not is_before_a_version and sentence.mark_term(at, end, Term("repo", repo))
    return False


def read_link(sentence: Sentence, at: int) -> bool:
    if not (found := _URL.fullmatch(sentence.keys[at])):
        return False
    url = sentence.text(at) if found[1] else "https://" + sentence.text(at)
    if not found[1] and sentence.vocabulary.is_path(sentence.text(at)):  # vendored code is filed under its address
        return False
    return sentence.mark_term(at, at + 1, sentence.vocabulary.link(url) or Term("commit", url))


def read_commit(sentence: Sentence, at: int) -> bool:
    keys, vocabulary = sentence.keys, sentence.vocabulary
    key, start = keys[at], at
    if key in ("pull", "merge") and keys[at + 1] == "request":
        at, key = at + 1, "pr"
    if key in _REVIEW_NOUNS:
        at = skip(keys, at + 1, "number", "no", "#")
        number = "#" + keys[at].lstrip("#!")
        is_meant = bool(_NUMBER.fullmatch(number)) and keys[at + 1] not in SECONDS
        return is_meant and sentence.mark_term(start, at + 1, Term("commit", number))
    if found := _NUMBER.fullmatch(key):
        reference = f"#{found[1]}"
    elif found := _NUMBER_ELSEWHERE.fullmatch(key):
        if repo := vocabulary.repo(found[1]):
            sentence.insert(at + 1, Term("repo", repo))
        reference = f"#{found[2]}" if repo or found[1] in _REVIEW_NOUNS else key
    elif _SHA.fullmatch(key) and _is_meant_as_a_sha(sentence, at):
        reference = key
    elif key.isdecimal() and _NUMBER.fullmatch("#" + key) and keys[at - 1] in ("was", "is", "why", "did", "has"):
        if not (vocabulary.is_commit("#" + key) or len(key) > 2) or keys[at + 1] in (*SECONDS, "commits"):
            return False
        reference = "#" + key
    else:
        return False
    return sentence.mark_term(at, at + 1, Term("commit", reference))


def _is_meant_as_a_sha(sentence: Sentence, at: int) -> bool:
    key, vocabulary = sentence.keys[at], sentence.vocabulary
    if len(key) < 7:
        return not (key.isalpha() or key.isdecimal()) and vocabulary.is_commit(key)
    is_asked_about = len(sentence.tokens) == 1 or sentence.has("was", "is", "why", "which", "commit")
    return vocabulary.is_commit(key) or (is_asked_about and not key.isalpha())


def read_bare_number(sentence: Sentence, at: int) -> bool:
    """A review's number, where nothing else is asked about: `what happened to 23248`."""
    key, keys = sentence.keys[at], sentence.keys
    if not (key.isdecimal() and _NUMBER.fullmatch("#" + key) and sentence.vocabulary.is_commit("#" + key)):
        return False
    others = (other for other in range(len(sentence.tokens)) if not keys[other].isdecimal())
    is_all_there_is = not sentence.has(*PLACES, "AUTHOR", "TIME") and not any(map(sentence.is_unknown, others))
    is_the_subject = keys[at - 1] in AUXILIARIES or keys[at - 1] in ("commit", "change") or sentence.has("COMMIT")
    is_too_long_for_a_size = len(key) > 4 and sentence.vocabulary.uses(key) < 5
    is_meant = is_all_there_is or is_the_subject or is_too_long_for_a_size
    return is_meant and sentence.mark_term(at, at + 1, Term("commit", "#" + key))


def read_path(sentence: Sentence, at: int) -> bool:
    text, vocabulary = sentence.text(at), sentence.vocabulary
    if text.isalnum() or text.startswith("--") or not sentence.is_unread(at):
        return False
    path = pasted_path(text, vocabulary)
    areas = [vocabulary.area(part) for part in re.split("[/+|]", text)]
    if path is None and len(areas) > 1 and all(areas):  # "auth/billing", where that is no folder
        first, *others = (Term("area", area) for area in areas if area)
        for other in reversed(others):
            sentence.insert(at + 1, other)
            sentence.insert(at + 1, "or")
        return sentence.mark_term(at, at + 1, first)
    if path is None and _SLASHED_WORDS.fullmatch(text) and (text.startswith("@") or vocabulary.is_phrase(text)):
        return False  # "read/write" and "@scope/package" are written in messages, and are no folders
    if path is None and ("/" in text or has_wildcard(text.replace("[", ""))):
        path = text
    return path is not None and sentence.mark_term(at, at + 1, Term("path", path))


def read_worded_path(sentence: Sentence, at: int) -> bool:
    """`the docs folder`, `under tools`, `the file Makefile`, `markdown files`."""
    keys, name, is_path = sentence.keys, sentence.text(at), sentence.vocabulary.is_path
    if keys[at] in ALWAYS_CHAT:
        return False
    before = keys[at - 2] if keys[at - 1] == "the" else keys[at - 1]
    if keys[at + 1] in _FOLDER_NOUNS and (is_path(name) or before in PREPOSITIONS):
        return sentence.mark_term(at, at + 2, Term("path", name + "/"))
    if (before in _FOLDER_NOUNS or before == "under") and is_path(name):
        return sentence.mark_term(at, at + 1, Term("path", name + "/"))
    if keys[at + 1] in ("file", "files") and is_path(pattern := "*." + _EXTENSIONS.get(keys[at], keys[at])):
        return sentence.mark_term(at, at + 2, Term("path", pattern))
    if "file" in (before, keys[at + 1]) and is_path(name) and not sentence.vocabulary.is_phrase(f"{name} file"):
        return sentence.mark_term(at, at + 1, Term("path", name))
    return False
