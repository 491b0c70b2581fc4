"""A real git repository for tests to fill."""

import os
import subprocess
from pathlib import Path

DEFAULT_AUTHOR = "Ada Quill <ada@example.org>"


class Repository:
    def __init__(self, folder, *init_options):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._edits = 0
        self.git("init", "--quiet", "--template=", "--initial-branch=main", *init_options)
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *args, feed=None, when=None, author=DEFAULT_AUTHOR):
        """Git's output, stripped. `feed` is bytes for its standard input."""
        name, _, email = author.removesuffix(">").partition(" <")
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email}
            if when is not None:
                env[f"GIT_{role}_DATE"] = f"@{int(when)} +0000"
        command = ["git", "-c", "maintenance.auto=false", *map(str, args)]
        done = subprocess.run(command, cwd=self.folder, env=env, input=feed or b"", capture_output=True, check=False)
        assert done.returncode == 0, f"git {args} failed: {done.stderr}"
        return os.fsdecode(done.stdout).strip()

    def commit(self, title, *paths, body="", when=None, author=DEFAULT_AUTHOR):
        """Changes or adds each path, and commits that with whatever else is staged, even nothing."""
        for path in paths:
            self._edits += 1
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as text:
                text.write(f"edit {self._edits}\n")
        if paths:
            self.git("--literal-pathspecs", "add", "--force", "--", *paths)
        message = f"{title}\n\n{body}\n" if body else f"{title}\n"
        options = "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-"
        self.git("commit", *options, feed=os.fsencode(message), when=when, author=author)
        return self.git("rev-parse", "HEAD")

    def write(self, title, files, **options):
        """Commits these whole texts, by path. None deletes a file."""
        for path, text in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_bytes(os.fsencode(text))
        self.git("add", "--all", "--force")
        return self.commit(title, **options)

    def merge(self, title, other, when=None):
        self.git("merge", "--quiet", "--no-ff", "--strategy-option=theirs", "-m", title, other, when=when)
        return self.git("rev-parse", "HEAD")

    def grow_at_random(self, rng, count, skew=0):
        """Makes a history of merges, octopuses, renames and extra roots on main. Gives its SHAs as they were made.

        A commit's date may be up to `skew` commits too early or late.
        """
        script = []
        for number in range(1, count + 1):
            recent = range(max(1, number - 6), number)
            parents = rng.sample(recent, min(len(recent), rng.choices((0, 1, 2, 3), (1, 24, 12, 2))[0]))
            when = 1_700_000_000 + 60 * (number + rng.randint(-skew, skew))
            script += ["reset refs/heads/main", "commit refs/heads/main", f"mark :{number}"]
            script += [f"committer {DEFAULT_AUTHOR} {when} {rng.choice(('+0000', '-0800', '+0530'))}"]
            script += ["data <<END", f"Change {number}", "", "Größer.", "END"]
            script += [f"{'merge' if place else 'from'} :{parent}" for place, parent in enumerate(parents)]
            # Files have few contents, so that one removed and one added often make a rename.
            for path in rng.sample(("a.txt", "a/b.c", "a/é.c", "lib/x.py", "z"), rng.randint(0, 3)):
                edit = [f"M 644 inline {path}", "data <<END", f"text {rng.randint(0, 1)}", "END"]
                script += edit if rng.random() < 0.6 else [f"D {path}"]
        script += [f"get-mark :{number}" for number in range(1, count + 1)]
        return self.git("fast-import", "--quiet", feed="\n".join([*script, ""]).encode()).split()
