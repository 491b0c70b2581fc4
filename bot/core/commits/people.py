"""One person behind several names and addresses."""

import copy
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.mailmap import Mailmap
from bot.core.commits.robots import is_ai_tool, is_bot

_SHARED_ADDRESS = re.compile(
    r"(?:(?:.*[-_.+])?(?:no|do[-_.]?not)[-_.]?reply|nobody|none|unknown|anonymous|root|admin|user|you|your[._]?email"
    r"|gitgitgadget|hello|contact|mail|office|webmaster|patches|email|git|github|gitlab|actions?|ci|build|bot|dev|devnull|team|info|support|opensource|ubuntu|ec2-user)@.*"
    r"|.*@(?:vger\.kernel\.org|lists?\..*|googlegroups\.com|localhost.*|.*\(none\)|none|invalid|unknown)"
    r"|[^@]*|\W*@.*|.*@\W*"
)
UNKNOWN_AUTHOR = "an unknown author"
_GITHUB_NUMBER = re.compile(r"^\d+\+(?=.*@users\.noreply\.)")
_PLACEHOLDER_NAMES = {"your name", "no name", "no author", "unknown user", "first last", "cloud user"}


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    author_ids: tuple[int, ...]
    is_bot: bool


@lru_cache(2048)
def _name_words(name: str) -> tuple[str, ...]:
    """Without case or accents."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return tuple(re.findall(r"[^\s.,_()\[\]\"-]+", re.sub("[\u0300-\u036f]", "", decomposed)))


def _address(email: str) -> str:
    return _GITHUB_NUMBER.sub("", email.strip().casefold())


def _marks(who: Identity) -> tuple[str, ...]:
    """What proves two identities to be one person: a personal address, or a full name."""
    address, name = _address(who.email), " ".join(_name_words(who.name))
    marks = [f"{name} <{address}>"]
    if not _SHARED_ADDRESS.fullmatch(address):
        marks.append(address)
    # Jean-Luc and "Ben V." are first names; an unspaced Chinese or Korean name is a full one.
    is_full = sum(len(word.strip(".")) > 1 for word in who.name.split()) > 1
    if (is_full or re.fullmatch("[\u3400-\u9fff\uac00-\ud7af]{3,}", who.name)) and name not in _PLACEHOLDER_NAMES:
        marks.append(name)
    return tuple(marks)


def _keys(who: Identity) -> tuple[str, ...]:
    words, address = _name_words(who.name), _address(who.email)
    handle = [] if _SHARED_ADDRESS.fullmatch(address) else [" ".join(_name_words(address.partition("@")[0]))]
    return (*words, " ".join(words), address, *handle, *_marks(who))


class People:
    """The authors of some repositories, each under one name. It never changes, so threads share it."""

    def __init__(self, mailmap: Mailmap | None = None, is_bot: Callable[[Identity], bool] = is_bot) -> None:
        self._mailmap, self._is_bot = mailmap or Mailmap(), is_bot
        # These are by author id.
        self._written: dict[int, Identity] = {}
        self._proper: dict[int, Identity] = {}
        self._commits: dict[int, int] = {}
        self.by_author_id: dict[int, Person] = {}
        # Everything that someone might type for a person.
        self._by_key: dict[str, tuple[Person, ...]] = {}
        self._typed: dict[frozenset[str], dict[int, list[str]]] = {}

    @property
    def identities(self) -> set[Identity]:
        return {*self._proper.values(), *self._written.values()}

    def plus(self, commits: Mapping[int, int], identities: Mapping[int, Identity]) -> "People":
        """With so many more commits by each author id. Only the people whom they bear on are worked out again."""
        other = copy.copy(self)
        other._commits = self._commits | {n: self._commits.get(n, 0) + count for n, count in commits.items()}
        before = {self.by_author_id[number] for number in commits if number in self._written}
        if new := {number: identities[number] for number in commits if number not in self._written}:
            other._written, other._typed = self._written | new, {}
            other._proper = self._proper | {number: self._mailmap.proper(who) or who for number, who in new.items()}
            before.update(*map(self._known_as, new.values()) if self._written else ())
        elif all(vars(other._person(person.author_ids)) == vars(person) for person in before):
            return other
        after = other._join(sorted([*new, *(number for person in before for number in person.author_ids)]))
        by_key: dict[str, set[Person]] = defaultdict(set)
        for number, person in after.items():
            for key in {key for who in {other._written[number], other._proper[number]} for key in _keys(who)}:
                by_key[key].add(person)
        other.by_author_id = self.by_author_id | after
        other._by_key = self._by_key | {key: (*(self._having(key) - before), *some) for key, some in by_key.items()}
        return other

    def _having(self, key: str) -> set[Person]:
        return set(self._by_key.get(key, ()))

    def _join(self, author_ids: Iterable[int]) -> dict[int, Person]:
        group_of: dict[int, list[int]] = {}
        first_with: dict[str, int] = {}
        for number in author_ids:
            group = group_of[number] = [number]
            for mark in _marks(self._proper[number]):
                other = group_of[first_with.setdefault(mark, number)]
                if other is not group:
                    group, smaller = (other, group) if len(other) > len(group) else (group, other)
                    group += smaller
                    group_of.update(dict.fromkeys(smaller, group))
        people = [self._person(sorted(group)) for number, group in group_of.items() if group[0] == number]
        return {number: person for person in people for number in person.author_ids}

    def _person(self, author_ids: Sequence[int]) -> Person:
        """Named as the mailmap says, or else as most of their commits do."""
        uses: Counter[str] = Counter()
        for number in reversed(author_ids):
            uses[self._proper[number].name.strip()] += self._commits[number]
        chosen = {self._proper[n].name for n in author_ids if self._proper[n].name != self._written[n].name}
        name = max(uses, key=lambda name: (bool(name), name in chosen, uses[name], " " in name, name[:1].isupper()))
        identities = [self._written[number] for number in author_ids]
        is_robot = 2 * sum(self._commits[n] for n in author_ids if self._is_bot(self._written[n])) > uses.total()
        return Person(name or identities[-1].email or UNKNOWN_AUTHOR, tuple(author_ids), is_robot)

    def name_of(self, commit: Commit) -> str:
        """Of its author."""
        person = self.by_author_id.get(commit.author_id)
        return person.name if person else commit.author.name or commit.author.email or UNKNOWN_AUTHOR

    def find(self, text: str) -> set[Person]:
        """By words of a name, a handle or an address. `Name <address>` is exactly that person."""
        if exact := re.fullmatch(r"(.*) <(.*)>", text):
            return self._known_as(Identity(*exact.groups()))
        if "@" in text:
            return self._having(_address(text))
        words = _name_words(text)
        if not words or " ".join(words) in self._by_key:
            return self._having(" ".join(words))
        return set.intersection(*map(self._having, words))

    def co_authors(self, commit: Commit) -> list[str]:
        """Their names, without the author under another one: a squash merge often adds that."""
        named = co_authors(commit)
        seen, names = self._known_as(commit.author) if named else set(), []
        for who in named:
            if seen.isdisjoint(same := self._known_as(who)) and who.name.casefold() not in _PLACEHOLDER_NAMES:
                names.append(min(person.name for person in same) if same else who.name)
                seen |= same
        return names

    def _known_as(self, who: Identity) -> set[Person]:
        return {person for mark in _marks(self._mailmap.proper(who) or who) for person in self._by_key.get(mark, ())}

    def names_for(self, typed: frozenset[str], author_ids: Iterable[int]) -> set[str]:
        """Which of the typed names find one of these authors."""
        if (by_author := self._typed.get(typed)) is None:
            by_author = defaultdict(list)
            for name in typed:
                for number in (number for person in self.find(name) for number in person.author_ids):
                    by_author[number].append(name)
            self._typed = {typed: by_author}
        return {name for number in author_ids for name in by_author.get(number, ())}


_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<\n]*)(?:<([^>\n]*)>)?", re.IGNORECASE | re.MULTILINE)


def co_authors(commit: Commit) -> list[Identity]:
    """People, other than the author, each once."""
    seen = {commit.author.name.casefold(), commit.author.email.casefold()} - {""}
    people = []
    for name, email in _CO_AUTHOR.findall(commit.message):
        person = Identity(name.strip(), email.strip())
        marks = {person.name.casefold(), person.email.casefold()} - {""}
        if person.name and seen.isdisjoint(marks) and not (is_bot(person) or is_ai_tool(person)):
            people.append(person)
            seen |= marks
    return people
