"""One person behind several names and addresses."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.core.commits.commit import Commit, Identity
from bot.core.commits.conventions import co_authors, is_bot

_SHARED_ADDRESS = re.compile(
    r"(?:(?:.*[-_.+])?(?:no|do[-_.]?not)[-_.]?reply|nobody|none|unknown|anonymous|root|admin|user|you|your[._]?email"
    r"|gitgitgadget|hello|contact|mail|office|webmaster|patches|email|git|github|gitlab|actions?|ci|build|bot|dev|devnull|team|info|support|opensource|ubuntu|ec2-user)@.*"
    r"|.*@(?:vger\.kernel\.org|lists?\..*|googlegroups\.com|localhost.*|.*\(none\)|none|invalid|unknown)|[^@]*|@.*"
)
_GITHUB_NUMBER = re.compile(r"^\d+\+(?=.*@users\.noreply\.)")
_PLACEHOLDER_NAMES = {"your name", "no name", "no author", "unknown user", "first last", "cloud user"}


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    author_ids: tuple[int, ...]
    is_bot: bool


def _name_words(name: str) -> list[str]:
    """Without case or accents."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\s.,_()\[\]\"-]+", re.sub("[\u0300-\u036f]", "", decomposed))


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
    def __init__(self, identities: Sequence[Identity] = ()) -> None:
        """An identity's author id is its position plus one."""
        self.identities = identities
        self.by_author_id = self._join()
        self._by_key = self._index()
        self._typed: dict[frozenset[str], dict[int, list[str]]] = {}

    def _join(self) -> dict[int, Person]:
        group_of: dict[str | int, list[int]] = {}
        first_with: dict[str, int] = {}
        for number, who in enumerate(self.identities, 1):
            group = group_of[number] = [number]
            for mark in _marks(who):
                other = group_of[first_with.setdefault(mark, number)]
                if other is not group:
                    group, smaller = (other, group) if len(other) > len(group) else (group, other)
                    group += smaller
                    group_of.update(dict.fromkeys(smaller, group))
        people = [self._person(sorted(group)) for number, group in group_of.items() if group[0] == number]
        return {number: person for person in people for number in person.author_ids}

    def _person(self, author_ids: list[int]) -> Person:
        identities = [self.identities[number - 1] for number in reversed(author_ids)]
        best = max(identities, key=lambda who: (" " in who.name, who.name[:1].isupper()))
        return Person(best.name or best.email, tuple(author_ids), all(map(is_bot, identities)))

    def _index(self) -> dict[str, set[Person]]:
        """Everything that someone might type for a person."""
        found: dict[str, set[Person]] = defaultdict(set)
        for number, who in enumerate(self.identities, 1):
            for key in _keys(who):
                found[key].add(self.by_author_id[number])
        return dict(found)

    def find(self, text: str) -> set[Person]:
        """By words of a name, a handle or an address. `Name <address>` is exactly that person."""
        if exact := re.fullmatch(r"(.*) <(.*)>", text):
            return self._known_as(Identity(*exact.groups()))
        if "@" in text:
            return self._by_key.get(_address(text), set())
        words = _name_words(text)
        if not words or " ".join(words) in self._by_key:
            return self._by_key.get(" ".join(words), set())
        return set.intersection(*(self._by_key.get(word, set()) for word in words))

    def co_authors(self, commit: Commit) -> list[str]:
        """Their names, without the author under another one: a squash merge often adds that."""
        named = co_authors(commit)
        seen, names = self._known_as(commit.author) if named else set(), []
        for who in named:
            if seen.isdisjoint(same := self._known_as(who)) and who.name.casefold() not in _PLACEHOLDER_NAMES:
                names.append(who.name)
                seen |= same
        return names

    def _known_as(self, who: Identity) -> set[Person]:
        return {person for mark in _marks(who) for person in self._by_key.get(mark, ())}

    def names_for(self, typed: frozenset[str], author_ids: Iterable[int]) -> set[str]:
        """Which of the typed names find one of these authors."""
        if (by_author := self._typed.get(typed)) is None:
            by_author = defaultdict(list)
            for name in typed:
                for number in (number for person in self.find(name) for number in person.author_ids):
                    by_author[number].append(name)
            self._typed = {typed: by_author}
        return {name for number in author_ids for name in by_author.get(number, ())}
