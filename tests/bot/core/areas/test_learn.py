from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config import Repo
from bot.core.areas.learn import MAX_AREAS, suggest_areas
from bot.core.commits.commit import Commit, Identity

NUMBERS = count()


def change(*paths, title="Change it", day=0):
    return Commit(f"{next(NUMBERS):040x}", (), Identity("Ada", "ada@example.org"), title, paths, day * 86400)


def changes(times, *paths, **details):
    return [change(*paths, **details) for _ in range(times)]


def suggested(commits, files=None, owned=()):
    files = {path for commit in commits for path in commit.paths} if files is None else files
    return {area.name: area for area in suggest_areas(commits, files, owned)}


def test_folders_and_tags_of_one_name_are_one_area():
    commits = [
        *changes(3, "src/RISCV/a.c", "lib/RISCV/b.c"),
        change("tests/riscv/c.c"),
        change("README", title="[RISC-V] Say how", day=14),
    ]
    (area,) = suggested(commits).values()
    assert (area.name, area.prefixes, area.tags) == ("RISCV", ("lib/RISCV", "src/RISCV", "tests/riscv"), ("risc-v",))
    assert area.rate == "2.5 commits a week"


def test_a_folder_that_is_gone_is_left_out():
    areas = suggested([*changes(9, "old/audio/a.c"), change("audio/a.c")], files=["audio/a.c"])
    assert {name: area.prefixes for name, area in areas.items()} == {"audio": ("audio",)}


def test_generic_names_and_words_of_questions_are_not_used():
    unfit = ["src", "Test", "lib", "status", "Digest", "may", "7d", "v2", "deadbeef", ".github", "vendor/zlib"]
    assert list(suggested([change(f"{folder}/file") for folder in [*unfit, "audio"]])) == ["audio"]


def test_a_quiet_folder_with_a_sign_outranks_busy_ones():
    busy = [commit for n in range(40) for commit in changes(20, f"part{n}/file")]
    quiet = [change("drivers/floppy/a.c"), change("legal/a.txt"), *changes(3, "mixer/a.c", title="mixer: Tune")]
    areas = suggested(busy + quiet, owned=["/legal"])
    assert len(areas) == MAX_AREAS
    assert {"floppy", "legal", "mixer"} <= areas.keys()
    assert [name for name, area in areas.items() if area.has_owners] == ["legal"]


def test_a_wrapper_and_a_layer_of_every_part_are_not_areas():
    parts = {"billing", "cart", "login", "mail", "stock"}
    commits = [commit for part in parts for commit in changes(6, f"src/shop/{part}/models/a.py")]
    assert suggested(commits).keys() == parts


def test_scopes_in_a_flat_repository_name_files_and_types_name_nothing():
    commits = [
        *changes(3, "lexer.py", title="feat(lexer): Read more"),
        *changes(3, "main.py", title="fix(speed): Hurry"),
        *changes(9, "main.py", title="fix: Mend"),
        change("main.py", title="Note: once"),
    ]
    assert {name: area.prefixes for name, area in suggested(commits).items()} == {"lexer": ("lexer.py",), "speed": ()}


def test_without_history_the_layout_decides():
    assert list(suggested([], files=["audio/codecs/a.c", "video/b.c", "README"])) == ["audio", "video"]
    assert suggested([], files=[]) == {}


PATHS = st.lists(st.text("abAßS-_. *\\\"'\n[", min_size=1, max_size=4), min_size=1, max_size=3).map("/".join)


@settings(deadline=None, max_examples=60)
@given(st.lists(PATHS, max_size=12))
def test_the_configuration_takes_every_suggestion_unchanged(folders):
    areas = suggested([change(f"{folder}/file") for folder in folders]).values()
    tables = [{"name": area.name, "prefixes": list(area.prefixes)} for area in areas]
    repo = Repo.model_validate({"name": "any", "areas": tables})
    assert [area.model_dump(include={"name", "prefixes"}) for area in repo.areas] == tables
    assert all(len(area.name.split()) == 1 for area in areas)
