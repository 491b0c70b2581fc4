"""Made-up repositories: real git ones, and ones whose records are pushed or put in an inbox."""

import json
import time
from typing import NamedTuple

from tests.support.records import record
from tests.support.repository import Repository

MAIN, RELEASE = "main", "release/1"
_SYLLABLES = "ka", "lo", "mi", "nu", "pra", "sto", "tir", "vun", "wex", "zol"


class Draft(NamedTuple):
    """A commit to be. `facts` are what else the model is to know of it."""

    files: dict  # by path, the new content, or None to remove it
    teams: list
    is_in_digests: bool
    facts: dict
    title: str
    body: str = ""


class Source:
    """`key` is its first name, and is in the name of each of its areas and of its one author."""

    def __init__(self, key, is_public, rng, model):
        self.key, self.name, self.is_public, self._rng, self._model = key, key, is_public, rng, model
        self.tips, self.author = {}, f"Ada {key} <ada@{key}.example>"
        self.homes = {}  # of the teams whose folder has moved on main

    def secrets(self):
        shas = (commit.sha for commit in self._model.commits.values() if commit.repo == self.key)
        return set() if self.is_public else {self.key, *shas}

    def draft(self, files, teams=(), is_in_digests=False, **facts):
        title = "Tune the " + "".join(self._rng.choices(_SYLLABLES, k=6))
        return Draft(files, list(teams), is_in_digests, facts, title)

    def new_files(self, folders, is_in_digests):
        name = f"{self._rng.getrandbits(40):013o}.c"
        return {(path := f"{folder}/{'core' if is_in_digests else 'bulk'}/{name}"): path for folder in folders}

    def work(self, teams, is_in_digests, branch=MAIN):
        """A new file for each team."""
        homes = self.homes if branch == MAIN else {}
        files = self.new_files([homes.get(team, team.name) for team in teams], is_in_digests)
        return self.draft(files, teams, is_in_digests)

    def _note(self, sha, draft, branch, merged=()):
        parents = [self.tips[branch], *merged] if branch in self.tips else []
        self._model.land(
            sha, self.key, parents, draft.teams, draft.is_in_digests, is_public=self.is_public, **draft.facts
        )
        self.tips[branch] = sha
        self._model.move_branch(self.key, branch, sha)


class RecordSource(Source):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.settings, self.tips = {}, {MAIN: "0" * 39 + "1"}

    def write(self, drafts, branch=MAIN):
        """Gives the records, newest first as in a log."""
        made = []
        for draft in drafts:
            sha, parents = f"{self._rng.getrandbits(160):040x}", [self.tips[branch]]
            details = {"body": draft.body, "when": time.time(), "author": self.author, "parents": parents, "sha": sha}
            made.append(record(draft.title, *draft.files, **details))
            self._note(sha, draft, branch)
        return made[::-1]


class InboxSource(RecordSource):
    def __init__(self, folder, *arguments):
        super().__init__(*arguments)
        self._folder = folder / self.key
        self._folder.mkdir()
        self.settings = {"inbox": str(self._folder)}

    def write(self, drafts, branch=MAIN):
        """Leaves nothing to push. The files' names say nothing of their order."""
        file = self._folder / "next.tmp"
        file.write_text(json.dumps(super().write(drafts, branch)))
        file.rename(self._folder / f"{self.tips[branch]}.json")


class GitSource(Source):
    def __init__(self, folder, *arguments):
        super().__init__(*arguments)
        self._git = Repository(folder / self.key, "--bare")
        self.settings = {"git": str(self._git.folder), "poll": "0.5s", "branches": [MAIN, "release/*"]}
        self._lines = {MAIN: []}  # by branch, its first-parent commits, each with its files
        folders = [team.name for team in self._model.teams]
        files = _joined(self.new_files(folders, is_in_digests) for is_in_digests in (True, False) * 4)
        self.write([self.draft(files)], when=time.time() - 90 * 86400)
        self.cut(RELEASE)

    def files_in(self, folder):
        """On main, with their contents."""
        tree = _joined(files for _, files in self._lines[MAIN])
        return {path: content for path, content in sorted(tree.items()) if content and path.startswith(f"{folder}/")}

    def cut(self, branch):
        self._reset(branch, self._lines[MAIN], is_aloud=False)

    def force_push(self, count, branch=MAIN):
        """Takes the last commits away, and gives them for `merge`."""
        line = self._lines[branch]
        self._reset(branch, line[:-count])
        return line[-count:]

    def promote(self):
        """Merges main into the release branch."""
        had = self._model.commits[self.tips[RELEASE][:7]].ancestors | {self.tips[RELEASE][:7]}
        if brought := [(sha, files) for sha, files in self._lines[MAIN] if sha[:7] not in had]:
            self.merge(brought, RELEASE)

    def merge(self, line, branch=MAIN):
        self.write([self.draft(_joined(files for _, files in line))], branch, merged=[line[-1][0]])

    def _reset(self, branch, line, is_aloud=True):
        self._lines[branch], self.tips[branch] = list(line), line[-1][0]
        self._git.git("update-ref", f"refs/heads/{branch}", self.tips[branch])
        self._model.move_branch(self.key, branch, self.tips[branch], is_aloud)

    def write(self, drafts, branch=MAIN, merged=(), when=None):
        """The branch moves once."""
        script = []
        for number, draft in enumerate(drafts, 1):
            script += [f"commit refs/heads/{branch}", f"mark :{number}"]
            script += [f"committer {self.author} {int(when or time.time())} +0000"]
            script += ["data <<END", draft.title, "", draft.body, "END"]
            script += [f"from {self.tips[branch]}"] if number == 1 and self.tips else []
            script += [f"merge {sha}" for sha in merged]
            for path, content in draft.files.items():
                script += [f"M 644 inline {path}", "data <<END", content, "END"] if content else [f"D {path}"]
        script += [f"get-mark :{number}" for number in range(1, len(drafts) + 1)]
        made = self._git.git("fast-import", "--quiet", feed="\n".join([*script, ""]).encode()).split()
        for sha, draft in zip(made, drafts, strict=True):
            self._lines[branch].append((sha, draft.files))
            self._note(sha, draft, branch, merged)


def _joined(changes):
    return {path: content for files in changes for path, content in files.items()}
