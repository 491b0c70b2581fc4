import pytest

from bot.core.commits.commit import Identity
from bot.core.commits.people import People


@pytest.mark.parametrize(
    ("address", "count"), [("?@?", 2), ("-@-", 2), ("?@example.org", 2), ("me@", 2), ("ada@example.org", 1)]
)
def test_only_somebodys_address_joins_two_names(address, count):
    people = People().plus({1: 1, 2: 1}, {1: Identity("Ada Quill", address), 2: Identity("Ravi Rao", address)})
    assert len(set(people.by_author_id.values())) == count
