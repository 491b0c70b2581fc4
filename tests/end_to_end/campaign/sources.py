"""Made-up repositories: real git ones, and ones whose records are pushed or put in an inbox."""

import json
import time

from tests.support.records import record
from tests.support.repository import Repository

_SYLLABLES = "ka", "lo", "mi", "nu", "pra", "sto", "tir", "vun", "wex", "zol"


class Source:
    """`key` is its first name, and is in the name of each of its areas and of its one author."""

    def __init__(self, key, is_public, rng, model):
        self.key, self.name, self.is_public, self._rng, self._model = key, key, is_public, rng, model
        self.tip, self.author = None, f"Ada {key} <ada@{key}.example>"

    def secrets(self):
        shas = (commit.sha for commit in self._model.commits.values() if commit.repo == self.key)
        return set() if self.is_public else {self.key, *shas}

    def _title(self):
        return "Tune the " + "".join(self._rng.choices(_SYLLABLES, k=6))

    def _paths(self, teams, is_in_digests):
        name = f"{self._rng.getrandbits(40):013o}.c"
        return [f"{team.name}/{'core' if is_in_digests else 'bulk'}/{name}" for team in teams]


class RecordSource(Source):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.settings, self.tip = {}, "0" * 39 + "1"

    def grow(self, audiences, is_in_digests):
        """One commit for each list of teams. Gives the records, newest first as in a log."""
        made = []
        for teams in audiences:
            sha, paths = f"{self._rng.getrandbits(160):040x}", self._paths(teams, is_in_digests)
            made.append(
                record(self._title(), *paths, when=time.time(), author=self.author, parents=[self.tip], sha=sha)
            )
            self._model.land(sha, self.key, [self.tip], teams, is_in_digests)
            self.tip = sha
        return made[::-1]


class InboxSource(RecordSource):
    def __init__(self, folder, *arguments):
        super().__init__(*arguments)
        self._folder = folder / self.key
        self._folder.mkdir()
        self.settings = {"inbox": str(self._folder)}

    def grow(self, audiences, is_in_digests):
        """Leaves nothing to push. The files' names say nothing of their order."""
        draft = self._folder / "next.tmp"
        draft.write_text(json.dumps(super().grow(audiences, is_in_digests)))
        draft.rename(self._folder / f"{self.tip}.json")


class GitSource(Source):
    def __init__(self, folder, *arguments):
        super().__init__(*arguments)
        self._git = Repository(folder / self.key, "--bare")
        self.settings = {"git": str(self._git.folder), "poll": "1.5s"}
        self._line = []  # the first-parent commits, each with its paths
        self._removed = []
        teams = self._model.teams
        (first,) = self._write([([], self._paths(teams, True) + self._paths(teams, False))], time.time() - 90 * 86400)
        self._model.land(first, self.key, [], [], False)

    def grow(self, audiences, is_in_digests):
        parent, made = self.tip, self._write([([], self._paths(teams, is_in_digests)) for teams in audiences])
        for sha, teams in zip(made, audiences, strict=True):
            self._model.land(sha, self.key, [parent], teams, is_in_digests)
            parent = sha

    def force_push(self, count):
        """Takes the last commits away."""
        self._removed, self._line = self._line[-count:], self._line[:-count]
        self.tip = self._line[-1][0]
        self._git.git("update-ref", "refs/heads/main", self.tip)
        self._model.move_branch(self.key, self.tip)

    def bring_back(self):
        """Merges what the last force push took away."""
        parents = [self.tip, self._removed[-1][0]]
        (merge,) = self._write([(parents[1:], [path for _, paths in self._removed for path in paths])])
        self._model.land(merge, self.key, parents, [], False)
        self._model.move_branch(self.key, merge)

    def _write(self, commits, when=None):
        """Each is its further parents and its paths. The branch moves once."""
        script = []
        for number, (others, paths) in enumerate(commits, 1):
            script += ["commit refs/heads/main", f"mark :{number}"]
            script += [f"committer {self.author} {int(when or time.time())} +0000", "data <<END", self._title(), "END"]
            script += [f"from {self.tip}"] if number == 1 and self.tip else []
            script += [f"merge {sha}" for sha in others]
            script += [line for path in paths for line in (f"M 644 inline {path}", "data <<END", path, "END")]
        script += [f"get-mark :{number}" for number in range(1, len(commits) + 1)]
        made = self._git.git("fast-import", "--quiet", feed="\n".join([*script, ""]).encode()).split()
        self._line += [(sha, paths) for sha, (_, paths) in zip(made, commits, strict=True)]
        self.tip = made[-1]
        return made
