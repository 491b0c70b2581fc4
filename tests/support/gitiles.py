"""A Gitiles server on loopback, answering from a real git repository."""

import base64
import gzip
import json
import re
import subprocess

from tests.support.git_server import LoopbackServer

_FORMAT = "%x01%H%x00%P%x00%an%x00%ae%x00%ad%x00%cn%x00%ce%x00%cd%x00%B"
_TYPES = {"A": "add", "M": "modify", "T": "modify", "D": "delete", "R": "rename", "C": "copy"}


class FakeGitiles(LoopbackServer):
    """Serves a `Repository` at `url`. Given `authorization`, it wants that header.

    As Gerrit, it then wants the /a/ prefix too; `standalone`, it knows no such prefix.
    """

    def __init__(self, repository, page_cap=5, authorization=None, standalone=False):
        super().__init__()
        self._folder, self._standalone = repository.folder, standalone
        self._git, self._page_cap, self._authorization = repository.git, page_cap, authorization
        self.url = f"{self.origin}/project"
        self.commits_sent = 0

    def answer(self, request, seen):
        project, _, view = seen.path.partition("/+")
        is_signed_in = seen.authorization == self._authorization and (self._standalone or "/a/" in project)
        if self._authorization and not is_signed_in:
            request.reply(403, b"<html>Sign in</html>")
        elif self._standalone and project != "/project":
            request.reply(404)
        elif seen.query.get("format") == "TEXT":
            kind, _, what = view.partition("/")
            command = ("diff", "-M", what) if kind == "diff" else ("cat-file", "blob", what.replace("/", ":", 1))
            done = self._try_git(*command)
            request.reply(404) if done.returncode else request.reply(200, base64.b64encode(done.stdout))
        elif seen.query.get("format") != "JSON":
            request.reply(200, b"<html>A page for people</html>")
        elif not project.endswith("/project") or (document := self._view(view, seen.query)) is None:
            request.reply(404)
        else:
            body = b")]}'\n" + json.dumps(document, ensure_ascii=False).encode()
            zipped = "gzip" in (request.headers["Accept-Encoding"] or "")
            request.reply(200, gzip.compress(body) if zipped else body, {"Content-Encoding": "gzip"} if zipped else {})

    def _try_git(self, *args):
        return subprocess.run(["git", "-C", self._folder, *args], capture_output=True, check=False)

    def _view(self, view, query):
        return self._refs(view) if view.startswith("refs") else self._log(view.removeprefix("log/"), query)

    def _refs(self, view):
        """As in JGit, only a packed tag comes peeled. Below `+refs`, names lose their prefix and HEAD is left out."""
        packed = self._folder / self._git("rev-parse", "--git-path", "packed-refs")
        peeled = dict(re.findall(r"(\w+) .+\n\^(\w+)", packed.read_text())) if packed.exists() else {}
        refs = {}
        for line in self._git("for-each-ref", "--format=%(objectname) %(refname)").splitlines():
            sha, name = line.split(" ")
            refs[name] = {"value": sha} | ({"peeled": peeled[sha]} if sha in peeled else {})
        if view != "refs":
            return {name.removeprefix(view + "/"): ref for name, ref in refs.items() if name.startswith(view + "/")}
        if (head := self._git("symbolic-ref", "HEAD")) in refs:
            refs["HEAD"] = refs[head] | {"target": head}
        return refs

    def _log(self, revisions, query):
        # A commit that no ref reaches is hidden, even while the repository still has it.
        visible = set(self._git("rev-list", "--all").split())
        ends = self._try_git("rev-parse", *(f"{end}^{{commit}}" for end in revisions.split("..")))
        if not visible.issuperset(ends.stdout.decode().split()) or ("s" in query and query["s"] not in visible):
            return None
        options = "-z", "--raw", "--no-abbrev", "-M", "--date=format:%a %b %d %H:%M:%S %Y %z", f"--format={_FORMAT}"
        entries = self._git("log", *options, revisions).split("\x01")[1:]
        shas = [entry.partition("\0")[0] for entry in entries]
        if "s" in query and query["s"] not in shas:
            return {"log": []}
        start = shas.index(query["s"]) if "s" in query else 0
        end = start + min(int(query.get("n", 100)), self._page_cap)
        page = {"log": [_record(entry, query.get("name-status") == "1") for entry in entries[start:end]]}
        self.commits_sent += len(page["log"])
        return page | ({"next": shas[end]} if end < len(shas) else {})


def _record(entry, with_diff):
    sha, parents, *people, message, changes = entry.split("\0", 9)
    author, committer = (dict(zip(("name", "email", "time"), who, strict=True)) for who in (people[:3], people[3:]))
    record = {"commit": sha, "parents": parents.split(), "author": author, "committer": committer, "message": message}
    return record | ({"tree_diff": list(_tree_diff(changes))} if with_diff else {})


def _tree_diff(changes):
    tokens = iter(re.findall("([^\0]+)\0", changes.lstrip("\n")))
    for entry in tokens:
        old_mode, new_mode, old_id, new_id, status = entry[1:].split()
        kind, old = _TYPES[status[0]], next(tokens)
        new = next(tokens) if kind in ("rename", "copy") else old
        yield {
            "type": kind,
            "old_id": old_id,
            "new_id": new_id,
            "old_mode": int(old_mode, 8),
            "new_mode": int(new_mode, 8),
            "old_path": "/dev/null" if kind == "add" else old,
            "new_path": "/dev/null" if kind == "delete" else new,
        }
