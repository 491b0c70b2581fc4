"""A made-up git repository, for a preview with no source of its own."""

import os
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from handlers.preview import sample_code as code
from handlers.preview.sample_wording import CPU, CUDA, PARTS, PEOPLE, PHRASES, ROCDL, RUNTIME, SPIRV, Part


def _area(part: Part, **extras: list[str]) -> dict[str, Any]:
    name = part.tag.lower()
    return {"name": part.tag, "channels": [f"#quill-{name}"], "prefixes": [part.folder], "tags": [name]} | extras


SAMPLE_AREAS = [
    _area(ROCDL, aliases=["rocm", "amd"]),
    _area(CUDA, aliases=["nvidia"]),
    _area(SPIRV, aliases=["vulkan"]),
    _area(CPU),
    _area(RUNTIME),
]

_HOUR = 3600
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_COMMITS_BY_WEEKS_AGO = (24, 36, 29, 33, 38, 27, 22, 31, 35, 28, 30, 25)
_BOT = "bumper[bot]"
_NEWCOMER = "Nova Firsttimer"
_DMA_TITLE = "[ROCDL] Use DMA by default for `gather_to_lds` on gfx950"
_DMA_FILES = [f"{ROCDL.folder}/BufferLoads.cpp", f"{ROCDL.folder}/test/BufferLoads.mlir"]
_DMA_ON = {"Copy::Staged": "Copy::GatherToLds", "CHECK: staged": "CHECK: gather_to_lds"}
_DIALECTS = [f"compiler/dialects/Dialect{number}.cpp" for number in range(90)]
# What a commit's author types must reach Slack and the page as plain text.
_HOSTILE_TITLE = "[ROCDL] Escape <script>alert(1)</script>, <img src=x onerror=alert(1)>, <!channel> and *stars*"


def isolated_git() -> dict[str, str]:
    """An environment without a hook's GIT_DIR or a user's defaults, which would change where and how git writes."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def write_sample(folder: Path, now: float) -> None:
    """Makes `folder` a bare repository with twelve weeks of history. The same `now` gives the same commits."""
    environment = isolated_git()
    folder.mkdir(parents=True, exist_ok=True)
    run = partial(subprocess.run, cwd=folder, env=environment, check=True)
    run(["git", "init", "--quiet", "--bare", "--initial-branch=main", "--template="])
    command = ["git", "--git-dir=.", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        _Story(_Importer(git)).tell(int(now))
    if git.returncode:
        raise subprocess.CalledProcessError(git.returncode, command)


class _Importer:
    """Writes to `git fast-import`. A commit is known by its mark."""

    def __init__(self, git: subprocess.Popen[bytes]) -> None:
        assert git.stdin and git.stdout
        self._input, self._output = git.stdin, git.stdout
        self._last_mark = 0

    def commit(self, at: int, author: str, message: str, files: dict[str, str], parents: list[int]) -> int:
        self._last_mark += 1
        self._write("commit refs/heads/main", f"mark :{self._last_mark}")
        self._write(f"committer {_identity(author)} {at} +0000", _data(message))
        self._write(*(f"{kind} :{parent}" for kind, parent in zip(["from", "merge"], parents, strict=False)))
        self._write(*(f"M 644 inline {path}\n{_data(content)}" for path, content in files.items()))
        return self._last_mark

    def move(self, old: str, new: str) -> None:
        """As part of the commit just written."""
        self._write(f"R {old} {new}")

    def tag(self, name: str, mark: int) -> None:
        self._write(f"reset refs/tags/{name}", f"from :{mark}", "")

    def sha(self, mark: int) -> str:
        self._write(f"get-mark :{mark}")
        self._input.flush()
        return self._output.readline().decode().strip()

    def _write(self, *lines: str) -> None:
        self._input.write("".join(f"{line}\n" for line in lines).encode())


@dataclass(frozen=True)
class _Landed:
    mark: int
    title: str


class _Story:
    """Each step takes the time at which it happens."""

    _dma: _Landed
    _dma_revert: _Landed

    def __init__(self, importer: _Importer) -> None:
        self._importer = importer
        self._random = random.Random(7)
        self._head: list[int] = []
        self._review = 1200
        self._files: dict[str, str] = {}
        self._decks: dict[str, list[tuple[str, str]]] = {}

    def tell(self, now: int) -> None:
        by_age: list[tuple[float, Callable[[int], object]]] = [
            (12 * _WEEK, self._start),
            (8 * _WEEK, partial(self._release, "v1.0.0")),
            (9 * _WEEK, self._quote_markup),
            (21 * _DAY, self._bump_away_flag),
            (13 * _DAY, self._drop_flag),
            (10 * _DAY, partial(self._release, "v1.1.0")),
            (5.8 * _DAY, self._sweep),
            (4.2 * _DAY, self._enable_dma),
            (3.4 * _DAY, self._revert_dma),
            (28 * _HOUR, self._merge),
            (9 * _HOUR, self._reland_dma),
            (5 * _HOUR, self._welcome),
            (1.5 * _HOUR, self._move_spirv),
            (0.2 * _HOUR, partial(self._change, ROCDL)),
        ]
        by_age += [(days * _DAY, partial(self._change, ROCDL)) for days in (0.7, 2.3, 3.8, 5.4)]
        by_age += [((days + 0.5) * _DAY, self._bump) for days in range(0, 83, 4)]
        by_age += [(change[0] * _DAY, partial(self._change_quietly, *change[1:])) for change in code.QUIET_CHANGES]
        for week, count in enumerate(_COMMITS_BY_WEEKS_AGO):
            for part in self._random.choices(PARTS, [part.weight for part in PARTS], k=count):
                by_age.append((week * _WEEK + self._random.uniform(2 * _HOUR, _WEEK), partial(self._change, part)))
        for age, step in sorted(by_age, key=lambda planned: -planned[0]):
            step(now - int(age))

    def _start(self, at: int) -> None:
        files = code.FIRST_FILES | {path: code.first_text(path) for path in [*_sources(), *_DIALECTS, *_DMA_FILES]}
        self._land(at, PEOPLE[0], "Import Quill, an imaginary compiler", "", files)

    def _release(self, name: str, at: int) -> None:
        self._importer.tag(name, self._land(at, PEOPLE[9], f"Release {name}", "", {"VERSION": f"{name}\n"}).mark)

    def _change(self, part: Part, at: int) -> None:
        pick = self._random.choice
        file, title, body = self._wording(part)
        paths = [f"{part.folder}/{file}.cpp", f"{part.folder}/test/{file}.mlir", f"{part.folder}/{file}.h"]
        paths = paths[: self._random.randint(1, 3)]
        if self._random.random() < 0.15:
            paths.append(pick(_sources()))
        author = pick(part.regulars[:1] + part.regulars * 3 + PEOPLE[::3])
        trailers = [f"Signed-off-by: {_identity(author)}"]
        if self._random.random() < 0.2:
            trailers.append(f"Co-authored-by: {_identity(pick([name for name in PEOPLE if name != author]))}")
        tag = pick([f"[{part.tag}] "] * 5 + [""])
        files = self._tuned(paths)
        if op := re.match(r"(?:Support|Handle) .*`(\w+)`", title):
            files[paths[0]] = code.extended(files[paths[0]], op[1])
        self._land(at, author, tag + title, "\n".join([body, "", *trailers]), files)

    def _change_quietly(self, title: str, paths: list[str], replacements: dict[str, str], at: int) -> None:
        self._land(at, self._random.choice(PEOPLE), title, "", self._replaced(paths, replacements))

    def _wording(self, part: Part) -> tuple[str, str, str]:
        pick = self._random.choice
        # Phrases are dealt like cards, so that a channel seldom sees the same one twice in a week.
        deck = self._decks.setdefault(part.tag, [])
        if not deck:
            deck += self._random.sample(PHRASES, len(PHRASES))
        file, topic = pick(list(part.topics.items()))
        blanks = {"topic": topic, "op": pick(part.ops), "target": pick(part.targets), "number": pick(range(4, 33))}
        title, body = (phrase.format_map(blanks) for phrase in deck.pop())
        return file, title, body

    def _bump(self, at: int) -> None:
        name, folder = self._random.choice(
            [("device-libs", ROCDL.folder), ("tracer", RUNTIME.folder), ("lit", "tools")]
        )
        version = f"2.{self._review // 10 - 120}.{self._review % 10}"
        self._land(at, _BOT, f"Bump {name} to {version}", "", {f"{folder}/deps.lock": f"{name} {version}\n"})

    def _bump_away_flag(self, at: int) -> None:
        files = self._replaced([code.ROCDL_FLAGS, code.MANUAL], code.DROP_LINK_BITCODE)
        self._land(at, PEOPLE[1], "Bump linker to 19.1.0", "", files | {"tools/linker.lock": "linker 19.1.0\n"})

    def _sweep(self, at: int) -> None:
        files = {path: code.with_sorted_includes(self._files[path]) for path in [*_sources(), *_DIALECTS]}
        self._land(at, PEOPLE[5], "[NFC] Sort includes across the tree", "Done by a script.", files)

    def _enable_dma(self, at: int) -> None:
        body = "Direct loads skip the register file, which makes large matmuls 14% faster."
        self._dma = self._land(at, PEOPLE[0], _DMA_TITLE, body, self._replaced(_DMA_FILES, _DMA_ON))

    def _revert_dma(self, at: int) -> None:
        reason = "Attention gives wrong results when the sequence length is not a multiple of 64."
        body = f"This reverts commit {self._importer.sha(self._dma.mark)}.\n\n{reason}"
        files = self._replaced(_DMA_FILES, {new: old for old, new in _DMA_ON.items()})
        self._dma_revert = self._land(at, PEOPLE[1], f'Revert "{self._dma.title}"', body, files)

    def _reland_dma(self, at: int) -> None:
        fix = "The last tile is masked now, and a test covers unaligned sequence lengths."
        body = f"This reverts commit {self._importer.sha(self._dma_revert.mark)}.\n\n{fix}"
        files = self._replaced(_DMA_FILES, _DMA_ON | {"Copy::GatherToLds": "Copy::GatherToLds, Mask::LastTile"})
        self._land(at, PEOPLE[0], f'Reapply "{self._dma.title}"', body, files)

    def _merge(self, at: int) -> None:
        steps = {
            "Float8Types": "Add the `f8E4M3` and `f8E5M2` types",
            "LowerMFMA": "Lower 8-bit float matmuls to MFMA",
            "KernelConfig": "Pick wider tiles for 8-bit floats",
        }
        tip = self._head
        brought: dict[str, str] = {}
        for minutes, (file, title) in zip((150, 90, 30), steps.items(), strict=True):
            files = self._tuned([f"{ROCDL.folder}/{file}.cpp"])
            tip = [self._importer.commit(at - minutes * 60, PEOPLE[2], f"[ROCDL] {title}\n", files, tip)]
            brought |= files
        self._files |= brought
        self._review += 1
        message = f"Merge pull request #{self._review} from cleo/float8\n\nSupport 8-bit floats on gfx950\n"
        self._head = [self._importer.commit(at, PEOPLE[0], message, brought, self._head + tip)]

    def _welcome(self, at: int) -> None:
        title = "[ROCDL] Name the chip in the unknown target error"
        body = "It said only that the target was unknown. Now it names the chip and lists those that work."
        self._land(at, _NEWCOMER, title, body, self._tuned([f"{ROCDL.folder}/KernelConfig.cpp", "docs/targets.md"]))

    def _drop_flag(self, at: int) -> None:
        body = "BREAKING CHANGE: pass `--rocdl-wave-size` instead. The old flag has warned since v1.0.0."
        title = "[ROCDL] Remove the `--rocdl-legacy-waves` flag"
        files = self._replaced([code.ROCDL_FLAGS, code.MANUAL, code.CHANGELOG], code.DROP_LEGACY_WAVES)
        self._land(at, PEOPLE[2], title, body, files)

    def _move_spirv(self, at: int) -> None:
        self._land(at, PEOPLE[4], "[SPIRV] Name the folder after Vulkan", "It now holds more than SPIR-V.", {})
        self._importer.move(SPIRV.folder, "compiler/targets/Vulkan")

    def _quote_markup(self, at: int) -> None:
        body = "Kernel names go into the HTML report, so markup in them must stay text. Nobody wants @here pinged."
        self._land(at, PEOPLE[1], _HOSTILE_TITLE, body, self._tuned([f"{ROCDL.folder}/KernelReport.cpp"]))

    def _land(self, at: int, author: str, title: str, body: str, files: dict[str, str]) -> _Landed:
        self._review += self._random.randint(1, 3)
        title = f"{title} (#{self._review})"
        message = f"{title}\n\n{body}".strip() + "\n"
        self._files |= files
        self._head = [self._importer.commit(at, author, message, files, self._head)]
        return _Landed(self._head[0], title)

    def _tuned(self, paths: list[str]) -> dict[str, str]:
        return {path: code.tuned(self._files.get(path) or code.first_text(path), self._review) for path in paths}

    def _replaced(self, paths: list[str], replacements: dict[str, str]) -> dict[str, str]:
        files = {path: self._files[path] for path in paths}
        for old, new in replacements.items():
            files = {path: text.replace(old, new) for path, text in files.items()}
        return files


def _sources() -> list[str]:
    return [f"{part.folder}/{file}.cpp" for part in PARTS for file in part.topics]


def _identity(name: str) -> str:
    mailbox = ".".join(name.lower().split())
    return f"{name} <{mailbox}@example.com>"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
