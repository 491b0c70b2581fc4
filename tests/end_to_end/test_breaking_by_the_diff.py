"""Made-up code, changed under titles that say nothing, and read from git's own diffs."""

import json
from contextlib import ExitStack

import pytest

from tests.support.followed import Followed
from tests.support.history import announcements, ask, reply_to

OPTION = 'static cl::opt<bool> wet(\n    "{}",\n    cl::desc("Stay wet"));\n'
CRATE = {"ink/src/lib.rs": "mod pen;\nmod well;\npub mod paper;\npub use pen::Pen;\n"}
USES_A_PEN = {"examples/a.rs": "Pen::new().dip(1);\n"}
DIP = "impl Pen {{\n    pub fn dip(&self, {}) {{}}\n}}\n"
FOLD = "pub fn fold_sheet(\n    sheet: Sheet,\n{}) {{\n}}\n"
DRY = "QUILL_API_EXPORT int quill_dry(\n    int sheet,\n    {});\n"
PEN = {"quill/__init__.py": "from .pen import dip_pen\n"}
ALIAS = 'static cl::opt<bool> old(\n    "ink-stay-wet",\n    cl::desc("Deprecated; use --ink-keep-wet instead."));\n'
BLOT = 'Op::new(\n    "ink_blot",\n    r#"\n    Blots the page.\n    "#,\n)\n'
GUIDE = {"docs/use.md": "Set `INK_COLOUR`, or pass `--ink-be-quick`.\n"}

# Each has the files that stay, the one that changes with its old and new text, and what that breaks.
CASES = {
    "a flag that only its definition has": (
        {},
        "a.cc",
        OPTION.format("ink-stay-wet"),
        OPTION.format("ink-keep-wet"),
        ["removed --ink-stay-wet --ink-keep-wet"],
    ),
    "a flag whose old name stays for a while": (
        {},
        "a.cc",
        OPTION.format("ink-stay-wet"),
        OPTION.format("ink-keep-wet").replace("Stay", "Keep") + ALIAS.replace("(\n    ", "(", 1),
        ["deprecated --ink-stay-wet --ink-keep-wet"],
    ),
    "the end of that while": (
        {"b.cc": OPTION.format("ink-keep-wet"), "run.sh": "opt --ink-stay-wet\n"},
        "a.cc",
        ALIAS,
        "",
        ["removed --ink-stay-wet --ink-keep-wet"],
    ),
    "a flag that goes with its old name": (
        {},
        "a.cc",
        OPTION.format("ink-keep-wet") + ALIAS,
        "",
        ["removed --ink-keep-wet", "removed --ink-stay-wet"],
    ),
    "a deprecated flag laid out anew": ({}, "a.cc", ALIAS, ALIAS.replace("    ", "  "), []),
    "a pipeline": ({}, "a.cc", 'Registration<Wet> wet(\n    "ink-dry-all",\n', "", ["removed --ink-dry-all"]),
    "a keyword with its description": ({"b.rs": "fn ink_blot() {}\n"}, "a.rs", BLOT, "", ["removed ink_blot"]),
    "a keyword laid out anew": ({}, "a.rs", BLOT, 'Op::new("ink_blot", "Blots the page.")\n', []),
    "a private member": (
        {},
        "include/a.h",
        "class Pen {\nprivate:\n    void dip_it(int a);\n};\n",
        "class Pen {\nprivate:\n};\n",
        [],
    ),
    "an image's setting": (GUIDE, "Dockerfile", "ENV INK_COLOUR=red\n", "", []),
    "one minimum in two places": (
        {},
        "CMakeLists.txt",
        "find_package(Python 3.9)\nfind_package(Python3 3.9)\n",
        "find_package(Python 3.11)\nfind_package(Python3 3.11)\n",
        ["minimum Python 3.11"],
    ),
    "a pass that a script still names": (
        {"run.sh": "opt --ink-blot\n"},
        "a.td",
        'def Blot :\n  Pass<"ink-blot"> {}\n',
        "",
        ["removed --ink-blot"],
    ),
    "a flag of one word": (
        {"b.py": "verbose = 1\n"},
        "a.py",
        'p.add_argument("-v", "--verbose")\n',
        "",
        ["removed --verbose"],
    ),
    "a documented flag": (GUIDE, "a.c", 'if (is(arg, "--ink-be-quick")) {}\n', "", ["removed --ink-be-quick"]),
    "a documented name": (GUIDE, "a.c", 'getenv("INK_COLOUR");\n', "", ["removed INK_COLOUR"]),
    "a documented keyword": (
        {"docs/a.md": "Use `ink_blot`.\n", "b.rs": "fn ink_blot() {}\n"},
        "a.rs",
        'Op::new(\n    "ink_blot",\n    "Blots",\n)\n',
        "",
        ["removed ink_blot"],
    ),
    "another program's flag": ({}, "a.py", 'run(["git", "--no-verify-all"])\n', "", []),
    "a CSS variable": (GUIDE, "a.css", "a { --ink-be-quick: 1 }\n", "", []),
    "vendored code": ({}, "third_party/a.cc", OPTION.format("ink-stay-wet"), "", []),
    "a build tool": ({}, "scripts/a.py", 'p.add_argument("--dry-run")\n', "", []),
    "a test": ({}, "tests/a.cc", OPTION.format("ink-stay-wet"), "", []),
    "a guide for contributors": ({"CONTRIBUTING.md": "See `wet_ink`.\n"}, "a.c", "int wet_ink;\n", "", []),
    "an internal package's guide": ({"internal/README.md": "See `wet_ink`.\n"}, "a.c", "int wet_ink;\n", "", []),
    "an installed class": ({}, "include/a.h", "class InkWell {\n};\n", "", ["removed InkWell"]),
    "an internal class": ({}, "src/a.h", "class InkWell {\n};\n", "", []),
    "a header that an example includes": (
        {"examples/a.c": '#include "quill/a.h"\n'},
        "src/quill/a.h",
        "int dry_ink(int a);\n",
        "int dry_ink(int a, int b);\n",
        ["signature dry_ink"],
    ),
    "a parameter on its own line": (
        {},
        "a.h",
        DRY.format("int time"),
        DRY.format("float time"),
        ["signature quill_dry"],
    ),
    "a parameter's new name": ({}, "a.h", DRY.format("int time"), DRY.format("int seconds"), []),
    "a parameter with a default": ({}, "include/a.h", "int dry_ink(int a);\n", "int dry_ink(int a, int b = 1);\n", []),
    "a new overload": ({}, "include/a.h", "int dry(int a);\n", "int dry(Ink a);\nint dry(const int a);\n", []),
    "an exported type's method": (
        CRATE | USES_A_PEN,
        "ink/src/pen.rs",
        DIP.format("depth: u8"),
        DIP.format("depth: Depth"),
        ["signature dip pen.rs"],
    ),
    "a public module's function": (
        CRATE,
        "ink/src/paper.rs",
        FOLD.format(""),
        FOLD.format("    times: u8,\n"),
        ["signature fold_sheet"],
    ),
    "a pub in a private module": (CRATE, "ink/src/well.rs", FOLD.format(""), "", []),
    "an unpublished crate": (
        CRATE | {"ink/Cargo.toml": "\npublish = false\n"},
        "ink/src/paper.rs",
        FOLD.format(""),
        "",
        [],
    ),
    "an export that stays inside": (
        {"quill/pen.py": "def dip_pen(): ...\n"},
        "quill/__init__.py",
        PEN["quill/__init__.py"],
        "",
        ["removed dip_pen"],
    ),
    "an export in a long list": (
        {"quill/pen.py": "nib = 1\n"},
        "quill/__init__.py",
        '__all__ = [\n    "ink",\n    "nib",\n]\n',
        '__all__ = [\n    "ink",\n]\n',
        ["removed nib"],
    ),
    "a keyword's new name": (
        PEN,
        "quill/pen.py",
        "def dip_pen(a): ...\n",
        "def dip_pen(b): ...\n",
        ["signature dip_pen"],
    ),
    "a new annotation": (PEN, "quill/pen.py", "def dip_pen(a): ...\n", "def dip_pen(a: int, *, b=1): ...\n", []),
    "a feature": ({}, "Cargo.toml", "[features]\nwet-ink = []\n", "[features]\n", ["feature wet-ink"]),
    "Rust": ({}, "Cargo.toml", 'rust-version = "1.9"\n', 'rust-version = "1.10"\n', ["minimum rust-version 1.10"]),
    "Python": (
        {},
        "pyproject.toml",
        'requires-python = ">=3.9"\n',
        'requires-python = ">=3.11"\n',
        ["minimum requires-python 3.11"],
    ),
    "Node": ({}, "package.json", '"node": ">=18"\n', '"node": ">=20"\n', ["minimum node 20"]),
    "a lower minimum": ({}, "go.mod", "go 1.24\n", "go 1.23\n", []),
    "a later patch": ({}, "go.mod", "go 1.24.1\n", "go 1.24.2\n", []),
    "a secret": ({}, "a.py", 'p.add_argument("--key-4eC39HqLyjWDarjtT1zdp7dcXq81")\n', "", []),
}


@pytest.fixture
def repo(tmp_path, workspace):
    with ExitStack() as cleanup:
        yield Followed(tmp_path, workspace, "sqlite:///test.db", "git", cleanup)


def listed(repo, question="breaking"):
    """By title, what each commit breaks."""
    repo.read()
    repo.read_code()
    entries = ask(repo.context, question, now=None).entries
    return {e.commit.title: [" ".join(filter(None, each)) for each in e.code.breaks] if e.code else [] for e in entries}


@pytest.mark.parametrize("case", CASES)
def test_what_is_public(repo, case):
    others, path, old, new, expected = CASES[case]
    repo.write("Start", others | {path: old})
    repo.write("Tidy up", {path: new})
    assert listed(repo) == ({"Tidy up": expected} if expected else {})


def test_a_move_breaks_nothing(repo):
    repo.write("Start", {"include/a.h": "class InkWell {\n};\nint a;\n", "a.cc": OPTION.format("ink-stay-wet")})
    moved = {
        "include/b.h": "class InkWell {\n  int depth;\n};\n",
        "b.cc": "int b;\n" * 40 + OPTION.format("ink-stay-wet"),
    }
    repo.write("Tidy up", {"include/a.h": "int a;\n", "a.cc": ""} | moved)
    assert listed(repo) == {}


def test_old_names_that_stay_are_called_deprecated_once(repo):
    def flags(text):
        return {"a.cc": text + text.replace("wet", "dry")}

    repo.write("Start", flags(OPTION.format("ink-stay-wet")))
    repo.write("Tidy up", flags(OPTION.format("ink-keep-wet") + ALIAS.replace("(\n    ", "(", 1)))
    listed(repo)
    said = json.dumps(reply_to(repo.context, "breaking", now=None), ensure_ascii=False)
    assert (said.count("deprecated "), said.count("→")) == (1, 2)


def test_a_function_that_moves_and_changes(repo):
    repo.write("Start", {"include/a.h": "int a;\nint dry_ink(int a);\n", "include/b.h": "int b;\n"})
    repo.write("Tidy up", {"include/a.h": "int a;\n", "include/b.h": "int b;\nint dry_ink(int a, int b);\n"})
    assert listed(repo) == {"Tidy up": ["signature dry_ink"]}


def test_a_moved_module_stays_public(repo):
    desk = {"ink/src/desk/mod.rs": "pub mod paper;\n", "ink/src/desk/paper.rs": FOLD.format("")}
    repo.write("Start", desk | {"ink/src/lib.rs": "pub mod desk;\n"})
    repo.write("Make room", {"ink/src/lib.rs": "pub use room::*;\n", "ink/src/room/mod.rs": "pub mod desk;\n"})
    repo.git("mv", "ink/src/desk", "ink/src/room/desk")
    repo.write("Move", {"a.txt": "moved\n"})
    repo.write("Tidy up", {"ink/src/room/desk/paper.rs": ""})
    assert listed(repo) == {"Tidy up": ["removed fold_sheet"]}


def test_a_crate_that_was_unpublished_only_on_a_side_branch(repo):
    repo.write("Start", CRATE | {"ink/Cargo.toml": "[package]\n", "ink/src/paper.rs": FOLD.format("")})
    repo.git("checkout", "-qb", "side")
    repo.write("Hold back", {"ink/Cargo.toml": "[package]\npublish = false\n"})
    repo.write("Let go", {"ink/Cargo.toml": "[package]\n"})
    repo.git("checkout", "-q", "main")
    repo.merge("Merge side", "side")
    repo.write("Tidy up", {"ink/src/paper.rs": ""})
    assert listed(repo) == {"Tidy up": ["removed fold_sheet"]}


def test_a_removal_that_lands_twice_is_told_once(repo):
    for title, text in (("Start", OPTION), ("First try", ""), ("Put it back", OPTION), ("Second try", "")):
        repo.write(title, {"a.cc": text.format("ink-stay-wet")})
        if title == "Start":
            repo.git("tag", "v1.0.0")
    assert listed(repo, "breaking since v1.0.0") == {"Second try": ["removed --ink-stay-wet"]}


@pytest.mark.parametrize("in_steps", [False, True])
def test_a_crate_is_published_and_a_module_closed(repo, in_steps):
    def write(title, files):
        repo.write(title, files)
        return listed(repo) if in_steps else None

    def paper(*names):
        return {"ink/src/paper.rs": "".join(f"pub fn {name}() {{}}\n" for name in names)}

    manifest = {"ink/Cargo.toml": "[package]\npublish = false\n"}
    write("Start", CRATE | manifest | paper("cut_it", "fold_it", "roll_it", "tear_it"))
    write("Too early", paper("fold_it", "roll_it", "tear_it"))
    write("Publish", {"ink/Cargo.toml": "[package]\n"})
    write("Tidy up", paper("tear_it"))
    write("Close", {"ink/src/lib.rs": CRATE["ink/src/lib.rs"].replace("pub mod", "mod")})
    write("Too late", paper())
    assert listed(repo) == {"Tidy up": ["removed fold_it", "removed roll_it"]}
    assert json.dumps(reply_to(repo.context, "breaking", now=None)).count("removed ") == 1


def test_the_commit_of_a_merge_that_did_it(repo):
    repo.write("Start", {"go.mod": "go 1.23\n"})
    repo.git("checkout", "-qb", "side")
    repo.write("Move on", {"go.mod": "go 1.24\n"})
    repo.write("Start a routine", {"a.go": "go run()\n"})
    repo.git("checkout", "-q", "main")
    repo.merge("Merge side", "side")
    assert listed(repo) == {"Move on": ["minimum go 1.24"]}


def test_a_range_has_what_matters_between_its_ends(repo):
    def flags(title, *names):
        repo.write(title, {"a.cc": "".join(OPTION.format(f"ink-{name}") + "\n//\n" for name in names)})

    flags("Start", "stay-wet", "blot", "smudge")
    repo.git("tag", "v1.0.0")
    flags("Try two", "stay-wet", "blot", "smudge", "trial", "glitter")
    flags("Give up", "stay-wet", "blot", "smudge", "glitter")
    flags("Take it out", "stay-wet", "smudge", "glitter")
    flags("Put it back", "stay-wet", "blot", "smudge", "glitter")
    flags("Old and new", "stay-wet", "blot")
    flags("First name", "keep-wet", "blot")
    flags("Second name", "keep-damp", "blot")
    repo.git("tag", "v1.1.0")
    assert len(listed(repo)) == 5
    assert listed(repo, "breaking v1.0.0..v1.1.0") == {
        "Old and new": ["removed --ink-smudge"],
        "First name": ["removed --ink-stay-wet --ink-keep-wet"],
        "Second name": ["removed --ink-keep-wet --ink-keep-damp"],
    }
    notes = json.dumps(reply_to(repo.context, "notes v1.0.0..v1.1.0", now=None))
    assert "--ink-smudge" in notes
    assert "glitter" not in notes
    assert notes.index("Old and new") < notes.index("Other changes") < notes.index("Give up")


def test_a_bump_that_breaks_is_not_routine(repo):
    robot = "dependabot[bot] <bot@example.org>"
    repo.write("Start", {"a.cc": OPTION.format("ink-stay-wet")})
    repo.git("tag", "v1.0.0")
    plain = repo.write("Bump vellum from 1.0 to 1.1", {"b.cc": "int b;\n"}, author=robot)
    breaking = repo.write("Bump vellum from 1.1 to 1.2", {"a.cc": OPTION.format("ink-keep-wet")}, author=robot)
    listed(repo)
    told = announcements(repo.context, [plain, breaking], [], now=None)
    assert {each.entry.commit.sha: each.relevance.routine for each in told} == {plain: "bump", breaking: None}
    for question in ("notes since v1.0.0", "digest"):
        said = json.dumps(reply_to(repo.context, question, now=None), ensure_ascii=False)
        assert (
            said.index("Breaking changes")
            < said.index("--ink-stay-wet")
            < said.index("→")
            < said.index("--ink-keep-wet")
        )
