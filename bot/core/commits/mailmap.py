"""A repository's `.mailmap`: the names and addresses that its authors want to be known by."""

import re

from bot.core.commits.commit import Identity

_ENTRY = re.compile(r"([^<>]*)<([^<>]*)>(?:([^<>]*)<([^<>]*)>)?")


class Mailmap:
    def __init__(self, text: str = "") -> None:
        self._proper: dict[tuple[str, str], Identity] = {}
        for line in text.removeprefix("\ufeff").splitlines():
            if not line.lstrip().startswith("#") and (entry := _ENTRY.match(line)):
                name, email, old_name, old_email = (part.strip() for part in entry.groups(""))
                key = old_name.casefold(), (email if entry[4] is None else old_email).casefold()
                # One line may give the name and another the address.
                before = self._proper.get(key, Identity("", ""))
                self._proper[key] = Identity(name or before.name, before.email if entry[4] is None else email)

    def proper(self, who: Identity) -> Identity | None:
        """None for an author whom it does not list."""
        name, email = who.name.casefold(), who.email.casefold()
        found = self._proper.get((name, email)) or self._proper.get(("", email))
        return found and Identity(found.name or who.name, found.email or who.email)
