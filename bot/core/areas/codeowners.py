"""The paths that a CODEOWNERS file gives owners, in GitHub's, GitLab's or Bitbucket's dialect."""

import re

# In the order in which the hosts look.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".bitbucket/CODEOWNERS")

_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(\s.*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")


def owned_paths(text: str) -> dict[str, list[str]]:
    """Each with its owners, and as a `PathPattern` reads it: from the root after a `/`, else anywhere.

    File types (`*.md`) give none.
    """
    paths: dict[str, list[str]] = {}
    section_owners: list[str] = []
    for raw in text.removeprefix("\ufeff").splitlines():
        line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
        if section := _SECTION.fullmatch(line):
            section_owners = (section[1] or "").split()
        elif (entry := _ENTRY.match(line)) and (entry[2] or section_owners) and not line.startswith("!"):
            path = re.sub(r"(?:/\**)+$", "", re.sub(r"\\(.)", r"\1", entry[1]))
            if path and not path.rpartition("/")[2].startswith("*"):
                # As in gitignore, a slash anywhere but at the end ties a pattern to the root.
                is_rooted = "/" in entry[1].rstrip("/")
                path = "/" + path.lstrip("/") if is_rooted else path
                paths.pop(path, None)  # a later line wins, so order matters
                paths[path] = entry[2].split() or section_owners
    return paths
