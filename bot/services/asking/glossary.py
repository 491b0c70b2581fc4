"""What the index says of a word. Only what the asker may see has a say."""

from collections.abc import Callable, Sequence

from pyroaring import BitMap

from bot.core.commits.words import phrase, tokens
from bot.core.index.postings import IN_A_PATH, union
from bot.core.language.keywords import KEYWORDS
from bot.core.language.near_misses import nearest
from bot.core.language.verb_words import VerbWords
from bot.core.query.query import RELEASE_BEFORE, Term, only
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.services.history.spelling import find_people, written_by
from bot.store.derived.cache import cached

# A word names a part of the repository if one commit in so many touches a file or folder named with it.
_PART_ONE_IN = 200
# Words are a phrase if they stand in a row in one of so many of the latest commits that have them all.
_PHRASE_ONE_IN = 4
_PHRASE_SAMPLE = 24
_NAMESAKES = 3


class Glossary:
    """The parser's `Vocabulary`, which says what each of these means."""

    def __init__(self, scope: Scope, verbs: Sequence[VerbWords], slack_user: Callable[[str | None], str]) -> None:
        self._scope, self.verbs, self._slack_user = scope, verbs, slack_user

    def area(self, name: str) -> str | None:
        rules = self._scope.rules(name)
        return (rules[0].name if len({rule.name.casefold() for rule in rules}) == 1 else name) if rules else None

    def repo(self, name: str) -> str | None:
        return next((repo for repo in self._scope.repos if repo.casefold() == name.casefold()), None)

    def is_branch(self, name: str) -> bool:
        return any(repo.on_branches(name) for repo in self._scope.repos.values())

    def is_person(self, name: str) -> bool:
        return any(written_by(self._scope, person) for person in self._scope.people.find(name))

    def is_path(self, name: str) -> bool:
        return bool(self._scope.select((only("path", name),), self._scope.commits))

    def is_commit(self, reference: str) -> bool:
        return bool(lookup(self._scope.history, self._scope.hosts, reference))

    def is_tag(self, name: str) -> bool:
        return any(repo.resolve(name) for repo in self._scope.repos.values())

    def code_has(self, term: Term) -> bool:
        commits = self._scope.commits
        return any(code.is_usable and code.matching(term, commits).intersect(commits) for code in self._scope.codes)

    def is_in_messages(self, word: str) -> bool:
        if phrase(word).is_one_word or not self._scope.codes:
            return bool(self._having(word))
        return bool(self._scope.select((only("text", word),), self._scope.commits))

    def has_kind(self, name: str) -> bool:
        return self._scope.commits.intersect(self._scope.of_kind(name))

    def release_before(self, name: str) -> str | None:
        label, _ = self._scope.spans(f"{RELEASE_BEFORE}..{name}", ())[0]
        return label.partition("..")[0] or None

    def link(self, url: str) -> Term | None:
        for host in self._scope.hosts.values():
            match host.parse(url):
                case "file", path:
                    return Term("path", "/" + path)
                case "compare", ends:
                    return Term("range", ends)
                case "tag", name:
                    return Term("range", f"{RELEASE_BEFORE}..{name}")
                case _:
                    pass
        return None

    def slack_user(self, user_id: str | None) -> str:
        return self._slack_user(user_id)

    def uses(self, word: str) -> int:
        return len(self._having(word))

    def names_a_part(self, word: str) -> bool:
        commits = self._scope.commits
        return commits.intersection_cardinality(self._scope.with_label(IN_A_PATH + word)) * _PART_ONE_IN > len(commits)

    def names_a_file(self, word: str) -> bool:
        return self._scope.commits.intersect(self._scope.with_label(IN_A_PATH + word))

    def is_phrase(self, text: str) -> bool:
        sample = self._having(text)[-_PHRASE_SAMPLE:]
        in_a_row = sample & self._scope.history.having(phrase(text), sample) if sample else sample
        return bool(in_a_row) and len(in_a_row) * _PHRASE_ONE_IN >= len(sample)

    def odds_of_a_name(self, word: str) -> float:
        scope = self._scope
        works = {person: written_by(scope, person) for person in find_people(scope, word)}
        written = union(works.values())
        as_a_word = self._having(word) - written
        # Beside the rest of their name, as in a trailer, it is no plain word.
        for person in sorted(works, key=lambda person: -len(works[person]))[:_NAMESAKES]:
            for part in {part.casefold() for part in tokens(person.name)} - {*phrase(word).words}:
                as_a_word = as_a_word - scope.with_label(part) if len(part) > 2 else as_a_word
        return len(written) / max(len(as_a_word), 0.1)

    def mended(self, word: str) -> str | None:
        areas = {name.casefold(): rule.name for rule in self._scope.rules() for name in (rule.name, *rule.aliases)}
        verbs = (spelling for verb in self.verbs for spelling in verb.spellings)
        if found := nearest(word, [*areas, *KEYWORDS, *verbs]):
            return areas.get(found, found)
        name = nearest(word, self.name_parts())
        return name if name and self.is_person(name) else None

    def name_parts(self) -> list[str]:
        return _name_parts(self._scope)

    def _having(self, text: str) -> BitMap:
        """The commits with all of these words, anywhere."""
        scope, words = self._scope, phrase(text).words
        found = scope.commits if words else BitMap()
        for word in words:
            found = found & (scope.with_label(word) | scope.with_label(IN_A_PATH + word))
        return found


@cached
def _name_parts(scope: Scope) -> list[str]:
    return sorted({part.casefold() for who in scope.people.identities for part in who.name.split()})
