"""The functions that a change is said to touch, through real git. All code here is made up."""

from bot.core.code.functions import functions_of
from bot.sources.git import GitSource
from bot.sources.git_diffs import Pair
from tests.support.repository import Repository

# What stands between « and » is added by the second commit.
CASES = [
    ("a.c", "static int *first(int a)\n{\n«  a++;\n»  return a;\n}\n", ["first"]),
    ("a.c", "int first(int a)\n{\n  goto out;\nout:\n«  a++;\n»  return a;\n}\n", ["first"]),
    ("a.c", "int first(int a) {\n«#ifdef ROWS\n#endif\n»}\n", ["first"]),
    ("a.c", "int first() {\n}\n«\n/* Next. */\nint second() {\n  call();\n}\n»", ["second"]),
    ("a.c", "int first() {\n}\n«\nint declared(int a);\n»", []),
    ("a.cpp", "Value Rows<T>::first(int a) const {\n«  a++;\n»}\n", ["first"]),
    ("a.h", "class Rows : public Base {\n public:\n«  int count;\n»};\n", ["Rows"]),
    ("a.rs", "impl Rows {\n    pub(crate) async fn first<T>() {\n«        go();\n»    }\n}\n", ["first"]),
    ("a.rs", "impl Rows {\n    fn first() {\n    }\n«\n    #[inline]\n    fn second() {\n    }\n»}\n", ["second"]),
    ("a.rs", "impl Rows {\n    fn first() {\n    }\n«    /// Next.\n»    fn second() {}\n}\n", []),
    ("a.py", "class Rows:\n    def first(self):\n«        # Why.\n        go()\n»        return 1\n", ["first"]),
    ("a.py", "def first():\n    pass\n«\nLIMIT = 3\n»", []),
    ("a.go", "func (r *Rows) First() error {\n«\tgo on()\n»}\n", ["First"]),
    ("a.ts", "export const first = async (a) => {\n«  if (a) {\n  }\n»}\n", ["first"]),
    ("a.java", "class Rows {\n  public List<Row> first(int a) {\n«    a++;\n»  }\n}\n", ["first"]),
    ("a.yml", "first(a):\n«  b: 1\n»", []),
]


def test_the_functions_of_a_change(tmp_path):
    repo, files = (
        Repository(tmp_path / "code"),
        {f"{number:02}/{case[0]}": case[1] for number, case in enumerate(CASES)},
    )
    old = repo.write("Old", {path: text.partition("«")[0] + text.partition("»")[2] for path, text in files.items()})
    new = repo.write("New", {path: text.replace("«", "").replace("»", "") for path, text in files.items()})
    with GitSource(repo.folder, tmp_path / "unused").diffs() as diffs:
        found = [[name.decode() for name in functions_of(f)] for some in diffs.of([Pair(old, new)], True) for f in some]
    assert list(zip(files, found, strict=True)) == [(path, case[2]) for path, case in zip(files, CASES, strict=True)]
