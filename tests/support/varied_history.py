"""A made-up history that is the same every time, with each kind of commit, link and folder move."""

import hashlib
from random import Random

from bot.core.commits.commit import Commit, Identity, pack_blobs

_PEOPLE = [Identity("Ada Quill", "ada@example.org"), Identity("Ravi Rao", "ravi@example.org")]
_BOT = Identity("dependabot[bot]", "dependabot@example.org")
_FOLDERS = ["gpu/amd", "gpu/amd/test", "gpu/Vulkan", "cpu", "cpu/test", "docs", "runtime/hal", "runtime/vm"]
_HEADS = ["", "", "[ROCDL] ", "[CPU][NFC] ", "cpu: ", "fix(hal): ", "feat!: ", "docs: ", "Fix ", "BUG: "]
_WORDS = ["tile", "sizes", "use", "after", "free", "LLVMGPUTarget", "fold_unit_dims", "2d", "Größe", "--hip-target"]
_MENTIONS = [
    "This fixes a regression that was introduced by #{number}.",
    'Fixes: {sha:.12} ("{title}")',
    "Follow-up to https://github.com/example/quill/pull/{number}.",
    "See also {sha:.9}.",
    "BREAKING CHANGE: the flag of #{number} is gone.",
]


def varied_history(count=400):
    return _Author().write(count)


class _Author:
    def __init__(self):
        self.random, self.commits, self.files = Random(0), [], {}
        self.changes, self.reverted, self.tip = [], [], ()

    def write(self, count):
        names = ["Pass{}.cpp", "pass{}.h", "notes{}.md", "case_{}.mlir"]
        paths = [f"{folder}/{name.format(n)}" for n, folder in enumerate(_FOLDERS) for name in names]
        self.commit("Begin", {path: self.blob() for path in paths})
        acts = [self.change] * 8 + [self.mention, self.mention, self.revert, self.reland, self.copy, self.bump]
        while len(self.commits) < count:
            (self.move if len(self.commits) % 40 == 0 else self.random.choice(acts) if self.changes else self.change)()
        return self.commits

    def blob(self):
        return f"{self.random.getrandbits(62) + 1:016x}"

    def commit(self, title, files, body="", author=None):
        """`files` has the new blob of each, or None. Gives what later commits need to refer to it."""
        number = len(self.commits) + 101
        before = {path: self.files.get(path) for path in files}
        blobs = pack_blobs(blob or "0" * 16 for path in files for blob in (before[path], files[path]))
        self.files = {path: blob for path, blob in (self.files | files).items() if blob}
        sha = hashlib.sha1(b"%d" % number).hexdigest()
        parents, self.tip = self.tip, (sha,)
        message, landed = f"{title} (#{number})\n\n{body}", 1_700_000_000 + number * 3600
        author = author or self.random.choice(_PEOPLE)
        self.commits.append(Commit(sha, parents, author, message, tuple(files), landed, blobs=blobs))
        return {"sha": sha, "number": number, "title": title, "parents": parents, "before": before, "after": files}

    def prose(self, words):
        return " ".join(self.random.choices(_WORDS, k=words))

    def change(self, body="", paths=()):
        paths = paths or self.random.sample(sorted(self.files), self.random.randint(1, 3))
        title = self.random.choice(_HEADS) + self.prose(4)
        self.changes.append(self.commit(title, {path: self.blob() for path in paths}, body or self.prose(12)))

    def recent(self):
        return self.random.choice(self.changes[-5:])

    def mention(self):
        target = self.recent()
        self.change(self.random.choice(_MENTIONS).format(**target), list(target["after"]))

    def revert(self):
        target = self.recent()
        title, body = self.random.choice(
            [
                ('Revert "{title} (#{number})"', "This reverts commit {sha}."),
                ('Revert "{title}"', "Reverts example/quill#{number}\n\nIt broke the build."),
                ("Back out #{number}", ""),
                ("Go back to how it was", ""),
            ]
        )
        self.commit(title.format(**target), target["before"], body.format(**target))
        self.reverted.append(target)

    def reland(self):
        if self.reverted:
            target = self.reverted.pop()
            title = self.random.choice(['Reland "{title}"', 'Reapply "{title} (#{number})"', "{title}"])
            self.commit(title.format(**target), target["after"])

    def copy(self):
        """To a branch that forks just before the original."""
        target, main_line = self.recent(), (self.tip, self.files)
        self.tip, self.files = target["parents"], self.files | target["before"]
        body = self.random.choice(["", f"(cherry picked from commit {target['sha']})"])
        self.commit(target["title"], target["after"], body)
        self.tip, self.files = main_line

    def bump(self):
        version = f"1.{len(self.commits)}.0"
        if self.random.random() < 0.5:
            self.commit(f"Bump zlib from 1.0.0 to {version}", {"uv.lock": self.blob()}, author=_BOT)
        else:
            self.commit(f"Take the kernels of {version}", {"kernels.txt": self.blob()})

    def move(self):
        """A folder, in one step or in two."""
        old = self.random.choice(sorted({path.rpartition("/")[0] for path in self.files} - {""}))
        new, paths = f"lib{len(self.commits)}/{old}", [path for path in self.files if path.startswith(old + "/")]
        cut = self.random.choice([0, len(paths) // 2])
        for some in filter(None, (paths[:cut], paths[cut:])):
            arrived = {new + path[len(old) :]: self.files[path] for path in some}
            self.commit(f"Move {old}", dict.fromkeys(some) | arrived)
        self.changes, self.reverted = [], []
