"""The paths that a CODEOWNERS file gives owners, in GitHub's, GitLab's or Bitbucket's dialect."""

import re

# In the order in which the hosts look.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".bitbucket/CODEOWNERS")

_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(\s.*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")


def owned_paths(text: str) -> list[str]:
    """Each as a `PathPattern` reads it: from the root after a `/`, else anywhere. File types (`*.md`) give none."""
    paths = []
    section_has_owners = False
    for raw in text.removeprefix("\ufeff").splitlines():
        line = re.split(r"(?:^|\s)#", raw, maxsplit=1)[0].strip()
        if section := _SECTION.fullmatch(line):
            section_has_owners = bool(section[1])
        elif (entry := _ENTRY.match(line)) and (entry[2] or section_has_owners) and not line.startswith("!"):
            path = re.sub(r"(?:/\**)+$", "", re.sub(r"\\(.)", r"\1", entry[1]))
            if path and not path.rpartition("/")[2].startswith("*"):
                # As in gitignore, a slash anywhere but at the end ties a pattern to the root.
                is_rooted = "/" in entry[1].rstrip("/")
                paths.append("/" + path.lstrip("/") if is_rooted else path)
    return paths
